import { type Answer, hasRows, LEAST_CAP } from '../judge/answer.js';
import { Docket } from '../judge/docket.js';
import type { Terms } from '../judge/dossier.js';
import type { Profile } from '../judge/profile.js';
import { intersection, type Span, widthOf } from '../model/span.js';
import { reachTest } from './known-rows.js';
import type { Situation } from './order.js';
import { Setbacks } from './setbacks.js';
import { tightestLimit } from './width.js';

/** Gives the answer's outline, or null if the request failed. Spans count grid units. */
export type Sound = (span: Span) => Promise<Profile | null>;

export interface Soundings {
  readonly situation: Situation;
  /** The widest window that is answered in full, where a wider one is not. */
  readonly widest: number | null;
}

/** Past this, an answer is too heavy to ask for out of curiosity. */
const MOST_ROWS = 50_000;
const MOST_REFINEMENTS = 24;

/** Doubles a window back from the end of the range until the source cuts it, and then closes in on the limit. */
export async function probeLimits(range: Span, terms: Terms, sound: Sound): Promise<Soundings> {
  const docket = new Docket(terms, [range]);
  const { dossier } = docket;
  const setbacks = new Setbacks();
  const situation = (): Situation => ({ ...docket, bounds: { start: -Infinity, end: range.end }, hints: [], setbacks });
  let tick = 0;
  const ask = async (span: Span): Promise<Answer | null> => {
    const profile = await sound(span);
    if (!profile) {
      setbacks.failed(span, false);
      return null;
    }
    setbacks.answered(span);
    const { answer } = dossier.add({ id: tick, span, profile, askedAt: ++tick, arrivedAt: ++tick });
    // A run asks again before it believes a short answer. A probe stores nothing, and can afford to be wrong.
    answer.inquiry = 'confirmed';
    docket.review(() => false);
    return answer;
  };
  const isFound = () => docket.limits.cap !== null || tightestLimit(situation()) !== undefined;

  let width = Math.min(2 * terms.day, widthOf(range));
  await ask({ start: range.end - width, end: range.end });
  while (!isFound() && width < widthOf(range) && dossier.era.rows < MOST_ROWS && setbacks.streak.failures === 0) {
    const wider = Math.min(2 * width, widthOf(range));
    // The added half by itself, so that the whole has something to be held against.
    await ask({ start: range.end - wider, end: range.end - width });
    await ask({ start: range.end - wider, end: range.end });
    width = wider;
  }

  for (let step = 1; step <= MOST_REFINEMENTS; step++) {
    const { cap } = docket.limits;
    const limit = tightestLimit(situation());
    const cut = cap?.cuts[0] ?? docket.limits.tooWide.find((answer) => answer.rows >= LEAST_CAP && hasRows(answer));
    if (cut && (step <= 2 || (cap && step <= 4)) && !cap?.steady) {
      // Another window as full tells a cap, which gives the same count, from a span limit, which gives the same days.
      const shift = step * Math.ceil(widthOf(cut.span) / 8);
      await ask(intersection(range, { start: cut.span.start - shift, end: cut.span.end - shift }) ?? cut.span);
    } else if (limit && limit.good > 0 && limit.bad - limit.good > terms.day) {
      const midway = Math.max(1, Math.floor((limit.good + limit.bad) / 2 / terms.day)) * terms.day;
      const test = reachTest(
        limit.kind === 'backward' ? 'backward' : 'forward',
        Math.max(midway, limit.good + 1),
        situation(),
      );
      await ask(test?.span ?? { start: range.end - midway, end: range.end });
    } else break;
  }
  const limit = tightestLimit(situation());
  return { situation: situation(), widest: limit?.good || null };
}
