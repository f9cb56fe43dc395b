import { backfill, spellCommand } from '../../core/command-line.js';
import { describeSpan, parseRange } from '../../core/period.js';
import { intersection, type Span, subtract, union } from '../../core/span.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import { rangeEverAsked } from '../../sync/run-plan.js';
import { selectStreams } from '../../sync/select-streams.js';
import { lifeOfStream } from '../../sync/stream.js';
import type { Gap } from '../../sync/summary.js';
import { listGaps } from '../gaps/gaps.js';
import { spanOf } from './gap-text.js';
import { counted } from './wording.js';

const MOST_NAMED = 3;

function describeGaps(gaps: readonly Gap[], noun: string, zone: string): string {
  const spans = union(gaps.flatMap((gap) => spanOf(gap) ?? [])).map((span) => describeSpan(span, zone));
  const names = [...spans, ...new Set(gaps.filter((gap) => !spanOf(gap)).map(({ source }) => `source ${source}`))];
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return `${counted(names.length, noun)}: ${names.slice(0, MOST_NAMED).join(', ')}${more}`;
}

/** The parts of a named range that no run has asked for. Time since the last run is no gap, unless `--to` ends in it. */
async function neverAsked({ dataset, store, clock }: DatasetContext, options: GapOptions): Promise<Span[]> {
  const now = clock.now();
  const ever = rangeEverAsked(await store.runs());
  const archives = selectStreams(dataset, options).filter(({ source }) => source.kind === 'archive');
  if (!ever || archives.length === 0) return [];
  const named = parseRange(options, dataset.timezone, now);
  const start = Number.isFinite(named.start) ? named.start : ever.start;
  const end = named.end <= now ? named.end : start < ever.end ? ever.end : now;
  return union(archives.flatMap((stream) => intersection({ start, end }, lifeOfStream(stream, now)) ?? [])).flatMap(
    (span) => subtract([span], [ever]),
  );
}

/** What an export of the range lacks, as sentences. None if the range is complete. */
export async function exportGaps(context: DatasetContext, options: GapOptions): Promise<string[]> {
  const { timezone } = context.dataset;
  const { gaps, accepted } = await listGaps(context, options);
  const sentences = (await neverAsked(context, options)).map(
    (span) =>
      `the export has a gap: ${describeSpan(span, timezone)} was never fetched. Run \`${spellCommand(backfill(), context.target)}\` with that --from and --to.`,
  );
  if (gaps.length > 0) {
    sentences.push(
      `the export is incomplete, with ${describeGaps(gaps, 'gap', timezone)}. Run \`${spellCommand(backfill('gaps'), context.target)}\`.`,
    );
  }
  if (accepted.length > 0) sentences.push(`the export has ${describeGaps(accepted, 'accepted gap', timezone)}.`);
  return sentences;
}
