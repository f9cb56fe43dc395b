import { contains, intersect, intersection, type Span, subtract, union, widthOf } from '../model/span.js';
import {
  type Answer,
  type Bests,
  type Evidence,
  hasRows,
  isFarSmaller,
  isRound,
  isSmaller,
  LEAST_CAP,
  type Proof,
} from './answer.js';
import type { Dossier } from './dossier.js';
import { type Limits, withinReach } from './limits.js';

export type Side = 'forward' | 'backward';

/** What a verdict is drawn from. */
export interface Case {
  readonly dossier: Dossier;
  readonly limits: Limits;
  /** Sides on which no request can show a greater reach for now. */
  readonly unreachable: Readonly<Record<Side, boolean>>;
  /** A cap hid the row that would have shown reach. Earlier empty answers up to this width are taken as reached on that side. */
  readonly trusted: { readonly side: Side; readonly width: number; readonly before: number } | null;
}

/** Something about it could hide a cut even from a larger answer. */
export function needsHalves(answer: Answer, dossier: Dossier): boolean {
  const { rows, total, repeats } = answer;
  if (total === null && repeats > 0 && widthOf(answer.span) > 1) return true;
  return (isRound(rows) || dossier.cutCounts.has(rows)) && !answer.hadLargerBefore;
}

/** It reaches its total only by rows that it has twice, and those may stand in the place of others. */
export const leansOnCopies = ({ total, distinct, copiesAreReal, saidShort }: Answer): boolean =>
  total !== null && distinct < total && !copiesAreReal && !saidShort;

export function tiesForLargest(answer: Answer, dossier: Dossier): boolean {
  const { rows, first } = answer;
  return (
    rows >= LEAST_CAP &&
    rows === dossier.era.rows &&
    dossier.answers.some((other) => other.rows === rows && other.first !== first)
  );
}

function totalVouches(answer: Answer, dossier: Dossier): boolean {
  const { total, distinct, copies, rows } = answer;
  if ((total !== distinct && total !== distinct + copies) || dossier.totalsAreCapped || isRound(rows)) return false;
  return (
    widthOf(answer.span) === 1 || !tiesForLargest(answer, dossier) || dossier.whole.some((whole) => whole.rows === rows)
  );
}

/** An answer about as large has passed its halves, so there is no sign of a cap that wanders at this size. */
export const mayBeMerelySmaller = (answer: Answer, { whole }: Dossier): boolean =>
  whole.some((other) => 0.92 * answer.rows <= other.rows && 0.85 * answer.bytes <= other.bytes);

/** Whether answers of the sizes in `bests` show that this one is under any cap. */
export function isOutgrown(answer: Answer, bests: Bests, { dossier, limits }: Case, hopeful = false): boolean {
  if (answer.rows < LEAST_CAP) return bests.withRows > 0;
  if (isFarSmaller(answer, bests)) return true;
  if (!isSmaller(answer, bests, dossier.largestRow)) return false;
  if (limits.cap) return hopeful ? limits.cap.alike !== null : limits.cap.steady;
  return mayBeMerelySmaller(answer, dossier) && (hopeful || dossier.sorted || dossier.spotChecked);
}

/** Why no cap can have cut this answer, if that is known. */
export function sizeEvidence(answer: Answer, facts: Case): Evidence | null {
  if (answer.saidShort || leansOnCopies(answer)) return null;
  if (answer.halves) return answer.halves.parts.length > 0 ? 'halves' : 'smallest_window';
  if (answer.after.withRows === 0) return null;
  if (totalVouches(answer, facts.dossier)) return 'total';
  if (needsHalves(answer, facts.dossier) || !isOutgrown(answer, answer.after, facts)) return null;
  return answer.rows < LEAST_CAP ? 'few_rows' : 'larger_answer';
}

/** What is left of a sorted answer if a cap took off one end. */
function interiorOf(answer: Answer, { limits: { cap } }: Case, hopeful: boolean): Span | null {
  if (!cap || cap.keeps === 'any' || !hasRows(answer) || answer.repeats > 0) return null;
  // A source that says "short" may mean holes, unless it stops at the same size every time.
  if (answer.saidShort && !(cap.cuts.includes(answer) && (hopeful ? cap.alike : cap.steady))) return null;
  const { span, first, last } = answer;
  return cap.keeps === 'oldest' ? { start: span.start, end: last } : { start: first + 1, end: span.end };
}

/** Nothing, if the answer lacks a known row there: its evidence was then misleading. */
function unlessLacking(answer: Answer, spans: Span[]): Span[] {
  const rest = subtract(spans, answer.silences);
  for (const unit of answer.missing.keys()) if (rest.some((span) => contains(span, unit))) return [];
  return rest;
}

function reachedPart(window: Answer, reach: Bests, { dossier, trusted }: Case): Span[] {
  const { span } = window;
  const { edges, terms } = dossier;
  const width = widthOf(span);
  if (!hasRows(window) && width > Math.max(reach.withRows, terms.day)) return [];
  const isTrusted = trusted && !hasRows(window) && width <= trusted.width && window.arrivedAt < trusted.before;
  const inside = { start: span.start + (edges.first ? 0 : 1), end: span.end - (edges.last ? 0 : 1) };
  return intersect([withinReach(span, isTrusted ? { ...reach, [trusted.side]: width } : reach, terms.day)], [inside]);
}

/** The reach that counts for an answer. Beside a total, that of earlier answers does too. */
export const reachFor = (answer: Answer, size: Evidence | null, dossier: Dossier): Bests =>
  size === 'total' && answer.arrivedAt >= dossier.eraStart ? dossier.era : answer.after;

/** The parts of the answer that are known to be whole. Only this function can call a span complete. */
export function proofOf(answer: Answer, facts: Case): Proof | null {
  const evidence = sizeEvidence(answer, facts);
  const interior = facts.dossier.interiorChecked ? interiorOf(answer, facts, false) : null;
  const sized = evidence ? (answer.halves?.span ?? answer.span) : interior;
  if (!sized) return null;
  const reach = reachFor(answer, evidence, facts.dossier);
  const reached = union(
    [answer, ...(answer.halves?.parts ?? [])].flatMap((window) => reachedPart(window, reach, facts)),
  );
  const spans = unlessLacking(answer, intersect([sized], reached));
  return spans.length > 0 ? { spans, size: evidence ?? 'interior' } : null;
}

/** Whether a known cap may have cut it, as far as more requests could ever show. */
export const mayBeCut = (answer: Answer, facts: Case): boolean =>
  answer.saidShort !== null ||
  (facts.limits.cap !== null &&
    answer.rows >= LEAST_CAP &&
    !sizeEvidence(answer, facts) &&
    !isOutgrown(answer, facts.dossier.era, facts, facts.limits.cap.keeps === 'any' || widthOf(answer.span) === 1));

/** The parts of the answer that will be complete if the limits are as they seem. The rest must be asked for again. */
export function promiseOf(answer: Answer, facts: Case): Span[] {
  const { dossier, limits, unreachable, trusted } = facts;
  const { era, terms } = dossier;
  const sized = mayBeCut(answer, facts) ? interiorOf(answer, facts, true) : (answer.halves?.span ?? answer.span);
  const has = (kind: string) => limits.spans.some((limit) => limit.kind === kind);
  const width = widthOf(answer.span);
  if (!sized || (!hasRows(answer) && has('empty') && width > Math.max(era.withRows, terms.day))) return [];
  const reach = (side: Side) =>
    has(side) || (unreachable[side] && (hasRows(answer) || trusted?.side !== side))
      ? Math.max(era[side], answer.after[side])
      : Infinity;
  const part = intersection(
    sized,
    withinReach(answer.span, { forward: reach('forward'), backward: reach('backward') }, terms.day),
  );
  return unlessLacking(answer, part ? [part] : []);
}
