import { intersection, type Span, widthOf } from '../../core/span.js';
import { hasRows, LEAST_CAP, type ObservedAnswer } from '../judge/answer.js';
import { CoverageState } from '../judge/coverage-state.js';
import type { AnswerDigest } from '../judge/digest.js';
import type { KnownLimits } from '../judge/new-answer.js';
import { FailureHistory } from './failure-history.js';
import { reachTest } from './known-rows.js';
import type { PlanFacts } from './planned-request.js';
import { tightestLimit } from './width.js';

/** Asks for a window, in grid units. Gives the digest of its answer, or null if the request failed. */
export type AskWindow = (span: Span) => Promise<AnswerDigest | null>;

export interface ProbedLimits {
  readonly facts: PlanFacts;
  /** The widest window that is answered in full, where a wider one is not. */
  readonly widest: number | null;
}

/** The probe asks for no wider window once an answer has this many rows. */
const MOST_ROWS = 50_000;
const MOST_REFINEMENTS = 24;

/** Doubles a window back from the end of the range until the source cuts it, and then closes in on the limit. */
export async function probeLimits(range: Span, known: KnownLimits, askWindow: AskWindow): Promise<ProbedLimits> {
  const state = new CoverageState(known, [range]);
  const { observations } = state;
  const failureHistory = new FailureHistory();
  const facts = (): PlanFacts => ({
    ...state,
    bounds: { start: -Infinity, end: range.end },
    storedUnits: [],
    failureHistory,
  });
  let tick = 0;
  const ask = async (span: Span): Promise<ObservedAnswer | null> => {
    const digest = await askWindow(span);
    if (!digest) {
      failureHistory.failed(span);
      return null;
    }
    failureHistory.answered(span);
    const { answer } = observations.add({ id: tick, span, digest, askedAt: ++tick, arrivedAt: ++tick });
    // A run asks again before it believes a short answer. A probe stores nothing, and can afford to be wrong.
    observations.setRecheck(answer, 'confirmed');
    state.review(() => false);
    return answer;
  };
  const isFound = () => state.limits.cap !== null || tightestLimit(facts()) !== undefined;

  let width = Math.min(2 * known.day, widthOf(range));
  await ask({ start: range.end - width, end: range.end });
  while (
    !isFound() &&
    width < widthOf(range) &&
    observations.maxima.rows < MOST_ROWS &&
    failureHistory.streak.failures === 0
  ) {
    const wider = Math.min(2 * width, widthOf(range));
    // The added half by itself, so that the whole has something to be held against.
    await ask({ start: range.end - wider, end: range.end - width });
    await ask({ start: range.end - wider, end: range.end });
    width = wider;
  }

  for (let step = 1; step <= MOST_REFINEMENTS; step++) {
    const { cap } = state.limits;
    const limit = tightestLimit(facts());
    const cut = cap?.cuts[0] ?? state.limits.tooWide.find((answer) => answer.rows >= LEAST_CAP && hasRows(answer));
    if (cut && (step <= 2 || (cap && step <= 4)) && !cap?.steady) {
      // Another window as full tells a cap, which gives the same count, from a span limit, which gives the same days.
      const shift = step * Math.ceil(widthOf(cut.span) / 8);
      await ask(intersection(range, { start: cut.span.start - shift, end: cut.span.end - shift }) ?? cut.span);
    } else if (limit && limit.good > 0 && limit.bad - limit.good > known.day) {
      const midway = Math.max(1, Math.floor((limit.good + limit.bad) / 2 / known.day)) * known.day;
      const test = reachTest(
        limit.kind === 'backward' ? 'backward' : 'forward',
        Math.max(midway, limit.good + 1),
        facts(),
      );
      await ask(test?.span ?? { start: range.end - midway, end: range.end });
    } else break;
  }
  const limit = tightestLimit(facts());
  return { facts: facts(), widest: limit?.good || null };
}
