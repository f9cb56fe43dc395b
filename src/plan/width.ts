import { isFarSmaller, LEAST_CAP } from '../judge/answer.js';
import type { SpanLimit } from '../judge/limits.js';
import { widthOf } from '../model/span.js';
import { reachTest } from './known-rows.js';
import { bestOf, type Order, type Situation } from './order.js';

/** The requests that a wider window must save over the rest of the walk, to be worth trying. */
const WORTH_TRYING = 2;

export const tightestLimit = ({ limits, setbacks }: Situation): SpanLimit | undefined =>
  bestOf([...limits.spans, setbacks.spanLimit() ?? []].flat(), ({ good, bad }) => -(good || bad / 2));

/**
 * How wide the next window may be. Under a span limit that is the width known to work, or one midway to the width known
 * not to. Where rows are too few for a window to show the outcome, a `check` with a known row tries it.
 */
export function nextWidth(
  remaining: number,
  mayTry: boolean,
  situation: Situation,
): { width: number; isTrial?: boolean; check?: Order } {
  const { dossier, setbacks } = situation;
  const limit = tightestLimit(situation);
  if (!limit) return { width: dossier.terms.maxWidth };
  const { kind, good, bad } = limit;
  if (good === 0) return { width: Math.ceil(bad / 2) };
  const midway = Math.floor(bad > 4 * good ? Math.sqrt(good * bad) : (good + bad) / 2);
  const failing = kind === 'fails' ? setbacks.spanLimit() : null;
  // An outage that ended while a window was being narrowed looks like a limit.
  const isDue =
    failing?.mayPass && setbacks.answersSinceFailure >= 8 * 4 ** (failing.failures - 1) && remaining > 8 * good;
  const latest = dossier.answers.at(-1);
  // Only full answers showed the limit, as a cap would. Thinner time tells the two apart.
  const mayBeCap =
    (kind === 'forward' || kind === 'backward') &&
    situation.limits.tooWide.every((answer) => answer.rows >= LEAST_CAP && !isFarSmaller(answer, dossier.era));
  const isThin = latest !== undefined && latest.rows < dossier.era.rows / 3 && remaining > 8 * good;
  const retry = mayBeCap && isThin ? Math.min(2 * bad, dossier.terms.maxWidth) : isDue ? bad : good;
  const width = remaining / good - remaining / midway > WORTH_TRYING ? midway : retry;
  if (!mayTry || width === good || (latest && situation.limits.cap && latest.rows >= dossier.era.rows * 0.75))
    return { width: good };
  if (kind === 'fails' || kind === 'short' || (latest && latest.rows >= LEAST_CAP)) return { width, isTrial: true };
  const test = reachTest(kind === 'backward' ? 'backward' : 'forward', width, situation);
  return test && widthOf(test.span) > good
    ? { width: good, isTrial: true, check: { ...test, purpose: 'span_limit' } }
    : { width: good };
}
