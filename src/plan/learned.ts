import { LEAST_CAP, MARGIN } from '../judge/answer.js';
import type { Learned } from '../model/ledger.js';
import type { Situation } from './order.js';
import { tightestLimit } from './width.js';

/** What later runs should plan with. A wrong limit would slow every one of them, so only a sure one is kept. */
export function learnedFrom(situation: Situation, before: Learned, unitLength: number): Learned {
  const { dossier, limits, setbacks } = situation;
  const { era, whole, terms } = dossier;
  const { cap } = limits;
  const { maxSpan, ...size } = before;
  const isLifted =
    before.rowCap !== undefined ? era.rows > before.rowCap : MARGIN * era.bytes > (before.byteCap ?? Infinity);
  const isSure =
    cap !== null &&
    terms.declaredCap === null &&
    (cap.cuts.length > 1 || cap.cuts.some(({ inquiry, corroborated }) => corroborated || inquiry === 'confirmed'));
  const learnedSize: Learned = isSure
    ? { ...(cap.alike === 'bytes' ? { byteCap: era.bytes } : { rowCap: era.rows }), keeps: cap.keeps }
    : isLifted
      ? {}
      : size;

  const limit = tightestLimit(situation);
  const isNoCapInDisguise = !cap && (whole.length > 0 || era.rows < LEAST_CAP || limit?.kind === 'fails');
  const isFound =
    limit &&
    limit.good >= 2 * terms.day &&
    2 * limit.good >= limit.bad - 1 &&
    isNoCapInDisguise &&
    setbacks.bad.length === 0;
  const span = isFound ? limit.good * unitLength : maxSpan;
  return span === undefined ? learnedSize : { ...learnedSize, maxSpan: span };
}
