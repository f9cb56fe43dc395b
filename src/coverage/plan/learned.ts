import type { Learned } from '../../core/ledger.js';
import { LEAST_CAP, MARGIN } from '../judge/answer.js';
import type { PlanFacts } from './planned-request.js';
import { tightestLimit } from './width.js';

/** The limits that later runs should plan with. A wrong one would slow every run, so only a sure one is kept. */
export function learnedFrom(facts: PlanFacts, before: Learned, unitLength: number): Learned {
  const { observations, limits, failureHistory } = facts;
  const { maxima, whole, known } = observations;
  const { cap } = limits;
  const { maxSpan, ...size } = before;
  const isLifted =
    before.rowCap !== undefined ? maxima.rows > before.rowCap : MARGIN * maxima.bytes > (before.byteCap ?? Infinity);
  const isSure =
    cap !== null &&
    known.declaredCap === null &&
    (cap.cuts.length > 1 || cap.cuts.some(({ recheck, corroborated }) => corroborated || recheck === 'confirmed'));
  const learnedSize: Learned = isSure
    ? { ...(cap.alike === 'bytes' ? { byteCap: maxima.bytes } : { rowCap: maxima.rows }), keeps: cap.keeps }
    : isLifted
      ? {}
      : size;

  const limit = tightestLimit(facts);
  const isNoCapInDisguise = !cap && (whole.length > 0 || maxima.rows < LEAST_CAP || limit?.kind === 'fails');
  const isFound =
    limit &&
    limit.good >= 2 * known.day &&
    2 * limit.good >= limit.bad - 1 &&
    isNoCapInDisguise &&
    failureHistory.bad.length === 0;
  const span = isFound ? limit.good * unitLength : maxSpan;
  return span === undefined ? learnedSize : { ...learnedSize, maxSpan: span };
}
