import { max, sum } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import { DAY, SECOND } from '../../core/duration.js';
import type { Learned } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { widthOf } from '../../core/span.js';
import type { Store } from '../../store/store.js';
import { strategyOf } from '../strategies/index.js';
import type { StreamPlan } from '../strategies/strategy.js';
import { leastPerAnswer, TESTS } from './least-cost.js';

/** How long a request is taken to last, in milliseconds. */
const USUAL_REQUEST = 100;

export type Work = Pick<StreamPlan, 'stream' | 'wanted' | 'ledger'>;

export interface UndoneWork extends Work {
  /** The time that the run added to its plan, which the next run would not know to ask for. */
  readonly followUps: readonly Span[];
}

/** Rows a millisecond, in the time that is covered. */
function densityOf({ ledger }: Work): number {
  const whole = ledger.filter(({ outcome, span }) => outcome === 'complete' && span && Number.isFinite(span.start));
  return sum(whole, ({ rows }) => rows) / sum(whole, ({ span }) => (span ? widthOf(span) : 0)) || 0;
}

/** The pages after the first that a catalogue's latest whole reading took. */
function laterPages({ ledger }: Work, { paging }: Learned): number {
  const rows = ledger.findLast(({ outcome, span }) => outcome === 'complete' && !span)?.rows ?? 0;
  return Math.max(0, Math.ceil(rows / (paging?.rowsPerPage ?? Infinity)) - 1);
}

function requestsFor(work: Work, learned: Learned, now: number, tests: number): number {
  const { stream, wanted } = work;
  const { source } = stream;
  if (wanted.length === 0 || source.path) return 0;
  if (!source.hasWindows) return leastPerAnswer(source) + laterPages(work, learned);
  const time = sum(wanted, ({ start, end }) => Math.min(end, now) - start);
  const windows = Math.max(
    sum(wanted, (span) => strategyOf(source).firstWindows(stream, span, learned).length),
    (densityOf(work) * time) / (source.window.row_cap ?? learned.rowCap ?? Infinity),
  );
  const pages = ((learned.paging?.requestsPerDay ?? 0) * time) / DAY;
  return Math.ceil((windows + tests) * leastPerAnswer(source) + pages);
}

/** The time that a source's pace and quota need for some requests. */
function timeFor({ http: { delay, concurrency, quota } }: SourceConfig, requests: number): number {
  const waitForQuota = quota ? Math.max(0, Math.ceil(requests / quota.requests) - 1) * quota.per : 0;
  return max([requests * delay, (requests * USUAL_REQUEST) / concurrency, waitForQuota]) ?? 0;
}

/**
 * What some work takes, by the config and what earlier runs have shown. Limits that are not known yet add to it. `shared`
 * is the work that is cleared together.
 */
export async function estimate(
  store: Store,
  work: readonly Work[],
  now: number,
  shared: ReadonlySet<Work> = new Set(),
) {
  let [requests, time] = [0, 0];
  for (const source of new Set(work.map(({ stream }) => stream.source))) {
    const { learned } = await store.sourceState(source);
    const ofSource = work.filter(({ stream }) => stream.source === source);
    const firstShared = ofSource.find((each) => shared.has(each));
    const testsOf = (each: Work) => (shared.has(each) && each !== firstShared ? 0 : TESTS - 1);
    const own = sum(ofSource, (each) => requestsFor(each, learned, now, testsOf(each)));
    requests += own;
    time += timeFor(source, own);
  }
  return { requests, seconds: Math.ceil(time / SECOND) };
}
