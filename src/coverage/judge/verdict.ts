import { contains, intersect, intersection, type Span, subtract, union, widthOf } from '../../core/span.js';
import {
  hasRows,
  isFarSmaller,
  isRound,
  isSmaller,
  LEAST_CAP,
  type Maxima,
  type ObservedAnswer,
  type Proof,
  type SizeEvidence,
} from './answer.js';
import { isSuspectEmpty } from './empty-answers.js';
import { type InferredLimits, withinReach } from './limits.js';
import type { Observations } from './observations.js';

export type Side = 'forward' | 'backward';

/** What a verdict is drawn from. */
export interface JudgeFacts {
  readonly observations: Readonly<Observations>;
  readonly limits: InferredLimits;
  /** Sides on which no request can show a greater reach for now. */
  readonly unreachable: Readonly<Record<Side, boolean>>;
  /**
   * Set where a cap hid the row that would have shown the source's reach. Empty answers from before then, up to this
   * width, count as reached on that side.
   */
  readonly trusted: { readonly side: Side; readonly width: number; readonly before: number } | null;
}

/**
 * Whether only narrower answers can clear this one, because repeated rows or a suspicious count could hide a cut even
 * from a larger answer.
 */
export function needsHalves(answer: ObservedAnswer, observations: Readonly<Observations>): boolean {
  const { rows, total, repeats } = answer;
  if (total === null && repeats > 0 && widthOf(answer.span) > 1) return true;
  return (isRound(rows) || observations.cutCounts.includes(rows)) && !answer.hadLargerBefore;
}

/** Whether an answer reaches its total only through rows that it has twice. Those may stand in the place of others. */
export const reachesTotalByCopies = ({ total, distinct, copiesAreReal, saidShort }: ObservedAnswer): boolean =>
  total !== null && distinct < total && !copiesAreReal && !saidShort;

export function tiesForLargest(answer: ObservedAnswer, observations: Readonly<Observations>): boolean {
  const { rows, first } = answer;
  return (
    rows >= LEAST_CAP &&
    rows === observations.maxima.rows &&
    observations.answers.some((other) => other.rows === rows && other.first !== first)
  );
}

/** Whether it is the largest answer of a first read, and unsorted. A cap that picks among rows leaves no other sign. */
const isLargestUnsorted = ({ rows, order }: ObservedAnswer, { known, maxima }: Readonly<Observations>): boolean =>
  known.isFirstRead === true && order === 'mixed' && rows >= LEAST_CAP && rows >= maxima.rows;

function totalProvesSize(answer: ObservedAnswer, observations: Readonly<Observations>): boolean {
  const { total, distinct, copies, rows, missing } = answer;
  // A total that leaves out known rows counts the answer, and not the window.
  if (missing.size > 0 && rows >= LEAST_CAP) return false;
  if ((total !== distinct && total !== distinct + copies) || observations.totalsAreCapped || isRound(rows))
    return false;
  return (
    widthOf(answer.span) === 1 ||
    !(tiesForLargest(answer, observations) || isLargestUnsorted(answer, observations)) ||
    observations.whole.some((whole) => whole.rows === rows)
  );
}

/**
 * Whether an answer about as large has been confirmed by its halves, so that nothing points to a wandering cap at this
 * size.
 */
export const mayBeMerelySmaller = (answer: ObservedAnswer, { whole }: Readonly<Observations>): boolean =>
  whole.some((other) => 0.92 * answer.rows <= other.rows && 0.85 * answer.bytes <= other.bytes);

/** Whether answers of the sizes in `maxima` show that this one is under any cap. */
export function isClearedBy(
  answer: ObservedAnswer,
  maxima: Maxima,
  { observations, limits }: JudgeFacts,
  hopeful = false,
): boolean {
  if (answer.rows < LEAST_CAP) return maxima.withRows > 0;
  if (isFarSmaller(answer, maxima)) return true;
  if (!isSmaller(answer, maxima, observations.largestRow)) return false;
  if (limits.cap) return hopeful ? limits.cap.alike !== null : limits.cap.steady;
  return mayBeMerelySmaller(answer, observations) && (hopeful || observations.sorted || observations.spotChecked);
}

/** Why no cap can have cut this answer, if that is known. */
export function sizeEvidence(answer: ObservedAnswer, facts: JudgeFacts): SizeEvidence | null {
  if (answer.saidShort || reachesTotalByCopies(answer)) return null;
  if (answer.halves) return answer.halves.parts.length > 0 ? 'halves' : 'smallest_window';
  if (answer.after.withRows === 0) return null;
  if (totalProvesSize(answer, facts.observations)) return 'total';
  if (needsHalves(answer, facts.observations) || !isClearedBy(answer, answer.after, facts)) return null;
  return answer.rows < LEAST_CAP ? 'few_rows' : 'larger_answer';
}

/** The part of a sorted answer that is whole if a cap took off one end. */
function interiorOf(answer: ObservedAnswer, { limits: { cap } }: JudgeFacts, hopeful: boolean): Span | null {
  if (!cap || cap.keeps === 'any' || !hasRows(answer) || answer.repeats > 0) return null;
  // A source that says "short" may mean holes, unless it stops at the same size every time.
  if (answer.saidShort && !(cap.cuts.includes(answer) && (hopeful ? cap.alike : cap.steady))) return null;
  const { span, first, last } = answer;
  return cap.keeps === 'oldest' ? { start: span.start, end: last } : { start: first + 1, end: span.end };
}

/**
 * The unit of the row beside an empty stretch at either end. A cap leaves such a stretch and may cut that unit, and a
 * total may count only the rows that the cap left.
 */
function seamsOf({ span, emptyStretches, total, rows, halves, hadLargerBefore }: ObservedAnswer): Span[] {
  if (total === null || rows < LEAST_CAP || halves || hadLargerBefore) return [];
  return emptyStretches.flatMap(({ start, end }) => {
    if (start === span.start) return { start: end, end: end + 1 };
    return end === span.end ? { start: start - 1, end: start } : [];
  });
}

/**
 * The spans without the empty stretches. None at all if the answer lacks a known row in them, since its evidence was
 * then misleading.
 */
function unlessLacking(answer: ObservedAnswer, spans: Span[]): Span[] {
  const rest = subtract(spans, union([...answer.emptyStretches, ...seamsOf(answer)]));
  for (const unit of answer.missing.keys()) if (rest.some((span) => contains(span, unit))) return [];
  return rest;
}

function reachedPart(window: ObservedAnswer, reach: Maxima, { observations, trusted }: JudgeFacts): Span[] {
  const { span } = window;
  const { edges, known } = observations;
  const width = widthOf(span);
  if (!hasRows(window) && width > Math.max(reach.withRows, known.day)) return [];
  const isTrusted = trusted && !hasRows(window) && width <= trusted.width && window.arrivedAt < trusted.before;
  const inside = { start: span.start + (edges.first ? 0 : 1), end: span.end - (edges.last ? 0 : 1) };
  return intersect([withinReach(span, isTrusted ? { ...reach, [trusted.side]: width } : reach, known.day)], [inside]);
}

/**
 * The reach that counts for an answer: that of later answers or, where a total proves its size, that of the whole limit
 * period.
 */
export const reachFor = (
  answer: ObservedAnswer,
  size: SizeEvidence | null,
  observations: Readonly<Observations>,
): Maxima => (size === 'total' && answer.arrivedAt >= observations.periodStart ? observations.maxima : answer.after);

/** The parts of the answer that are known to be whole. Only this function can call a span complete. */
export function proofOf(answer: ObservedAnswer, facts: JudgeFacts): Proof | null {
  if (isSuspectEmpty(answer, facts.observations)) return null;
  const evidence = sizeEvidence(answer, facts);
  const interior = facts.observations.interiorChecked ? interiorOf(answer, facts, false) : null;
  const sized = evidence ? (answer.halves?.span ?? answer.span) : interior;
  if (!sized) return null;
  const reach = reachFor(answer, evidence, facts.observations);
  const reached = union(
    [answer, ...(answer.halves?.parts ?? [])].flatMap((window) => reachedPart(window, reach, facts)),
  );
  const spans = unlessLacking(answer, intersect([sized], reached));
  return spans.length > 0 ? { spans, size: evidence ?? 'interior' } : null;
}

/** Whether a known cap may have cut the answer, so that no further request could clear it. */
export const mayBeCut = (answer: ObservedAnswer, facts: JudgeFacts): boolean =>
  answer.saidShort !== null ||
  (facts.limits.cap !== null &&
    answer.rows >= LEAST_CAP &&
    !sizeEvidence(answer, facts) &&
    !isClearedBy(
      answer,
      facts.observations.maxima,
      facts,
      facts.limits.cap.keeps === 'any' || widthOf(answer.span) === 1,
    ));

/** The parts of the answer that will be complete if the limits are as they seem. The rest must be asked for again. */
export function expectedCoverageOf(answer: ObservedAnswer, facts: JudgeFacts): Span[] {
  const { observations, limits, unreachable, trusted } = facts;
  const { maxima, known } = observations;
  const sized = mayBeCut(answer, facts) ? interiorOf(answer, facts, true) : (answer.halves?.span ?? answer.span);
  const has = (kind: string) => limits.spans.some((limit) => limit.kind === kind);
  const width = widthOf(answer.span);
  if (!sized || (!hasRows(answer) && has('empty') && width > Math.max(maxima.withRows, known.day))) return [];
  const reach = (side: Side) =>
    has(side) || (unreachable[side] && (hasRows(answer) || trusted?.side !== side))
      ? Math.max(maxima[side], answer.after[side])
      : Infinity;
  const part = intersection(
    sized,
    withinReach(answer.span, { forward: reach('forward'), backward: reach('backward') }, known.day),
  );
  return unlessLacking(answer, part ? [part] : []);
}
