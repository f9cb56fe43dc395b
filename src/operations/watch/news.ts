// Tells a record that has just appeared from one that came with the loading of history.
import { group } from 'd3-array';
import type { DatasetConfig } from '../../config/dataset.js';
import { DAY } from '../../core/duration.js';
import { contains, type Span } from '../../core/span.js';
import type { QueryRunner } from '../../store/queries/stored-dataset.js';
import {
  coveredBefore,
  type RecordChange,
  type StreamPast,
  type StreamRun,
  streamPasts,
} from '../../store/queries/watch-news.js';

const keyOf = ({ stream, run }: StreamRun) => `${stream} ${run}`;

/** `if_covered`: the record is dated before the first run, so it is news only if its time had been read without it. */
function judge({ sources }: DatasetConfig, past: StreamPast, time: number | null): 'news' | 'history' | 'if_covered' {
  if (past.isAddedLater && !past.wasRead) return 'history';
  // A watch sees the dataset's first run only if that was its own first cycle.
  if (past.run === past.firstRun) return 'news';
  const source = sources.find(({ name }) => name === past.source);
  if (time === null || past.runStart === null || !source?.coversTime) return 'news';
  // A date stands for its whole day, so the day on which the first run ended is not older time.
  if (time >= Math.max(past.firstEnd - DAY, past.firstStart ?? -Infinity)) return 'news';
  // A feed may put a record with an old date at its top.
  if (!source.hasWindows && time < past.runStart && !past.goesFurtherBack) return 'news';
  return 'if_covered';
}

/** The changes that are news. Only a record's first version can fail to be. */
export async function newsAmong(
  query: QueryRunner,
  dataset: DatasetConfig,
  id: number,
  changes: readonly RecordChange[],
): Promise<RecordChange[]> {
  const pairsOf = ({ streams, run }: RecordChange) => streams.map((stream) => ({ stream, run }));
  const distinct = (list: readonly RecordChange[]) => [
    ...new Map(list.flatMap(pairsOf).map((pair) => [keyOf(pair), pair])).values(),
  ];
  const firsts = changes.filter(({ isFirst }) => isFirst);
  if (firsts.length === 0) return [...changes];
  const pasts = new Map((await streamPasts(query, id, distinct(firsts))).map((past) => [keyOf(past), past]));
  const verdictOn = (pair: StreamRun, time: number | null) => {
    const past = pasts.get(keyOf(pair));
    return past ? judge(dataset, past, time) : 'news';
  };

  const open = firsts.filter((change) => pairsOf(change).some((pair) => verdictOn(pair, change.time) === 'if_covered'));
  let covered = new Map<string, Span[]>();
  if (open.length > 0) {
    const times = open.map(({ time }) => Number(time));
    const span = { start: Math.min(...times), end: Math.max(...times) + 1 };
    covered = group(await coveredBefore(query, id, distinct(open), span), keyOf);
  }
  const isNews = (pair: StreamRun, time: number | null) => {
    const verdict = verdictOn(pair, time);
    if (verdict !== 'if_covered' || time === null) return verdict === 'news';
    return covered.get(keyOf(pair))?.some((window) => contains(window, time));
  };
  return changes.filter((change) => !change.isFirst || pairsOf(change).some((pair) => isNews(pair, change.time)));
}
