import { collectWindow } from '../collect/collect-window.js';
import type { Target } from '../collect/collected.js';
import type { HttpClients } from '../http/clients.js';
import { MARGIN } from '../judge/answer.js';
import type { Warning } from '../model/events.js';
import type { Failure } from '../model/failure.js';
import { toTime } from '../model/grid.js';
import type { PagingHabits } from '../model/ledger.js';
import { describeSpan } from '../model/period.js';
import { type Span, widthOf } from '../model/span.js';
import type { Fault } from '../plan/faults.js';
import { isStored, type Purpose } from '../plan/order.js';
import type { Reply } from '../plan/walk.js';
import type { StreamName } from '../store/store.js';
import { type DetailFailures, deliver } from './deliver.js';
import { collectDivided } from './divide.js';
import { profileFrom } from './outline.js';
import type { Session } from './session.js';
import { findStream, labelOf, type Stream } from './stream.js';

/** All that it takes to fetch and store one window of an archive. Plain data, with no secret in it. */
export interface WindowJob {
  readonly stream: StreamName;
  readonly run: number;
  /** The run's now. Time after it is never covered. */
  readonly now: number;
  /** In grid units. */
  readonly window: Span;
  readonly purpose: Purpose;
  /** For a window that is divided: how many rows its cut answer had, and whether the cap always gives that many. */
  readonly cut: { readonly rows: number; readonly isExact: boolean } | null;
  readonly retryTimeouts: boolean;
  readonly mustFit: boolean;
  readonly habits: PagingHabits;
  readonly coveredBefore: readonly Span[];
  readonly missesWithin?: readonly Span[] | undefined;
}

export interface WindowResult {
  readonly reply: Reply;
  readonly arrived: number;
  readonly fingerprints: readonly number[];
  readonly late: readonly number[];
  readonly details: DetailFailures | null;
  readonly warnings: readonly Warning[];
  /** The job's, with what this window added. */
  readonly habits: PagingHabits;
}

const CHECKS: Partial<Record<Purpose, string>> = {
  larger_answer: 'a larger answer, after smaller ones',
  reach: 'a known row at the far end of a wide window',
  interior: 'the inside of a cut answer',
  spot: 'a second look at unsorted answers',
  copies: 'whether the source really has a row twice',
  steady_cap: 'whether the cap is the same every time',
  wider: 'a wider window around the fullest one',
  known_row: 'time that is known to have a row',
  any_row: 'any row at all',
  span_limit: 'a wider window than has been answered',
  outage: 'whether the source is down',
};

export const targetOf = (
  { dataset, emit, clock, signal }: Session,
  clients: HttpClients,
  { source, partition }: Stream,
): Target => ({
  dataset,
  source,
  partition,
  client: clients.clientFor(source),
  emit,
  sleep: (ms) => clock.sleep(ms, signal),
});

const faultOf = ({ kind, message, details }: Failure): Fault => ({
  blocked: kind === 'blocked',
  reason: message,
  mayPass: kind !== 'too_large' && (details.status === undefined || details.status >= 500 || details.status === 429),
  halts: details.halts ?? false,
});

export async function fetchWindow(session: Session, clients: HttpClients, job: WindowJob): Promise<WindowResult> {
  const stream = findStream(session.dataset, job.stream) as Stream;
  const target = targetOf(session, clients, stream);
  const { cut, purpose } = job;
  const ask = {
    span: toTime(stream.grid, job.window),
    retryTimeouts: job.retryTimeouts,
    isIndivisible: widthOf(job.window) === 1,
    habits: job.habits,
  };
  const span = { start: ask.span.start, end: Math.min(ask.span.end, job.now) };
  const {
    answer: id,
    arrived,
    fingerprints,
    late,
    collected,
    failure,
    details,
  } = await deliver(session, target, {
    ...job,
    check: isStored(job) ? undefined : CHECKS[job.purpose],
    collect: () =>
      cut
        ? collectDivided(target, ask, cut.isExact ? cut.rows : Math.floor(MARGIN * cut.rows) + 1)
        : collectWindow(target, ask),
    span: () => span,
  });
  const message = `${labelOf(stream)}  ${describeSpan(span, session.dataset.timezone)}  ${purpose}: ${failure?.message ?? `${collected.rows.length} rows`}`;
  session.emit({ type: 'log', level: 'debug', message });
  const reply = failure
    ? { id, fault: faultOf(failure) }
    : { id, profile: profileFrom(session.dataset, stream, job.window, collected) };
  return {
    reply,
    arrived,
    fingerprints,
    late,
    details,
    habits: job.habits,
    warnings: collected.misfit ? [] : collected.warnings,
  };
}
