import { bisectLeft, greatest, sum } from 'd3-array';
import { contains, hull, overlaps, type Span, widthOf } from '../../core/span.js';
import { hasRows, isRound, LEAST_CAP } from '../judge/answer.js';
import { tiesForLargest } from '../judge/verdict.js';
import { widthUnderCap } from './density.js';
import { type PlanFacts, type PlannedRequest, unitAt, windowFrom } from './planned-request.js';

/** Past this many failed units in a row, the rest of the stretch is sampled. */
const LONG_BAD_STRETCH = 16;
/** The share of a window that may go to overlapping its neighbour. */
const OVERLAP = 0.04;
/** A second chain of requests is started through a span only if it would take at least this many windows. */
const LANE = 12;
/** An answer is held in memory whole, so dense time is asked for in windows of about this many rows. */
const COMFORTABLE_ROWS = 8000;
/** How many recent answers give the density: enough to even out a quiet week or a busy month. */
const RECENT_ANSWERS = 6;

/**
 * The direction of the scan. It starts at the recent end, where rows are likeliest, unless cuts keep the oldest rows.
 */
export function goesForward({ limits }: PlanFacts): boolean {
  if (limits.cap && limits.cap.keeps !== 'any') return limits.cap.keeps === 'oldest';
  return limits.spans.some(({ kind }) => kind === 'forward');
}

/** The next window over `open` time, at most `widest` units wide. Null where it depends on a request under way. */
export function nextWindow(
  open: readonly Span[],
  underWay: readonly Span[],
  widest: number,
  facts: PlanFacts,
): PlannedRequest | null {
  const { limits, failureHistory } = facts;
  const forward = goesForward(facts);
  const span = chooseSpan(forward ? open : open.toReversed(), underWay, forward, facts);
  if (!span) return null;
  const edge = forward ? span.start : span.end;

  const stretch = failureHistory.bad.find(
    (bad) => (forward ? bad.end : bad.start) === edge && widthOf(bad) >= LONG_BAD_STRETCH,
  );
  if (stretch) {
    const leap = windowFrom(edge, Math.min(widthOf(stretch), Math.ceil(widthOf(span) / 2)), forward);
    return { span: unitAt(forward ? leap.end - 1 : leap.start), purpose: 'cover', standsFor: leap };
  }

  const limit = Math.min(widest, usualWidth(facts));
  const overlap = limits.cap ? 0 : overlapAt(edge, forward, limit, underWay, facts);
  let width = Math.min(limit - overlap, widthOf(span), failureHistory.widthAllowed(edge, forward));
  if (limits.cap?.keeps === 'any') width = widthUnderCap(edge, width, forward, limits.cap, facts);
  const behind = width === 1 || width + overlap > failureHistory.widthAllowed(edge, forward) ? 0 : overlap;
  return { span: windowFrom(forward ? edge - behind : edge + behind, width + behind, forward), purpose: 'cover' };
}

function usualWidth({ observations, limits, storedUnits, failureHistory }: PlanFacts): number {
  const { answers, maxima, known } = observations;
  // A source that answers wide windows with nothing shows it soonest if the first few narrow.
  if (
    maxima.withRows === 0 &&
    storedUnits.length === 0 &&
    answers.length > 0 &&
    answers.length < 4 &&
    failureHistory.bad.length === 0
  ) {
    return Math.max(Math.min(known.day, known.maxWidth), Math.floor(known.maxWidth / 3 ** answers.length));
  }
  const recent = limits.cap ? [] : answers.slice(-RECENT_ANSWERS);
  const density = sum(recent, ({ rows }) => rows) / sum(recent, ({ span }) => widthOf(span));
  if (density * known.maxWidth > COMFORTABLE_ROWS && recent.some(({ rows }) => rows > COMFORTABLE_ROWS / 2))
    return Math.max(1, Math.floor(COMFORTABLE_ROWS / density));
  // With the same count in every window, none would be larger than another.
  const tie = limits.cap
    ? undefined
    : observations.whole.find(
        (answer) => (answer.total === null || isRound(answer.rows)) && tiesForLargest(answer, observations),
      );
  return tie ? Math.max(1, widthOf(tie.span) - Math.max(1, Math.ceil((2 * widthOf(tie.span)) / tie.rows))) : Infinity;
}

function chooseSpan(
  open: readonly Span[],
  underWay: readonly Span[],
  forward: boolean,
  { observations, limits, pending }: PlanFacts,
): Span | null {
  // Under a cap, where a window ends is known only from its answer.
  const isTaken = (span: Span) =>
    limits.cap !== null && underWay.some((other) => (forward ? other.end === span.start : other.start === span.end));
  const free = open.filter((span) => !isTaken(span));
  const latest = observations.answers.at(-1);
  const next = free.find((span) => latest && overlaps(span, latest.span)) ?? free[0];
  if (next) return next;
  const longest = greatest(open, widthOf);
  const strides = observations.answers
    .slice(-6)
    .flatMap((answer) => hull(answer.proof?.spans ?? pending.get(answer) ?? []) ?? []);
  if (!longest || strides.length === 0 || widthOf(longest) < LANE * Math.max(...strides.map(widthOf))) return null;
  return windowFrom(forward ? longest.end : longest.start, Math.floor(widthOf(longest) / 2), !forward);
}

/**
 * How many units a window overlaps its neighbour so that both hold a row. Each then checks the end of the other, at no
 * cost in requests.
 */
function overlapAt(
  edge: number,
  forward: boolean,
  width: number,
  underWay: readonly Span[],
  { observations, targets }: PlanFacts,
): number {
  const unit = forward ? edge - 1 : edge;
  const room = targets.find((target) => contains(target, unit));
  if (!room) return 0;
  const isFirstOpinion =
    observations.answers.every(({ tested }) => tested === 0) && observations.maxima.rows >= LEAST_CAP;
  const most = Math.min(
    Math.floor(width * (isFirstOpinion ? 1 / 3 : OVERLAP)),
    forward ? edge - room.start : room.end - edge,
  );
  if (underWay.some((span) => contains(span, unit))) return Math.min(most, Math.ceil(width / 200));
  const neighbour = observations.answers.findLast((answer) => contains(answer.span, unit) && hasRows(answer));
  const row = neighbour?.units[bisectLeft(neighbour.units, edge) - (forward ? 1 : 0)];
  const distance =
    row === undefined || (neighbour?.rows ?? 0) < LEAST_CAP ? Infinity : forward ? edge - row : row - edge + 1;
  return distance <= most ? distance : 0;
}
