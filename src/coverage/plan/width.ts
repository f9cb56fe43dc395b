import { greatest } from 'd3-array';
import { widthOf } from '../../core/span.js';
import { LEAST_CAP } from '../judge/answer.js';
import type { SpanLimit } from '../judge/limits.js';
import { reachTest } from './known-rows.js';
import type { PlanFacts, PlannedRequest } from './planned-request.js';

/** A wider window is tried only if it would save this many requests over the rest of the scan. */
const WORTH_TRYING = 2;

export const tightestLimit = ({ limits, failureHistory }: PlanFacts): SpanLimit | undefined =>
  greatest([...limits.spans, failureHistory.spanLimit() ?? []].flat(), ({ good, bad }) => -(good || bad / 2));

/**
 * How wide the next window may be. Under a span limit that is the width known to work, or one midway to the width known
 * not to. Where rows are too few for a window to show the outcome, a `check` with a known row tries it.
 */
export function nextWidth(
  remaining: number,
  mayTry: boolean,
  facts: PlanFacts,
): { width: number; isTrial?: boolean; check?: PlannedRequest } {
  const { observations, failureHistory } = facts;
  const limit = tightestLimit(facts);
  if (!limit) return { width: observations.known.maxWidth };
  const { kind, good, bad } = limit;
  if (good === 0) return { width: Math.ceil(bad / 2) };
  const midway = Math.floor(bad > 4 * good ? Math.sqrt(good * bad) : (good + bad) / 2);
  const failing = kind === 'fails' ? failureHistory.spanLimit() : null;
  // An outage that ended while a window was being narrowed looks like a limit.
  const isDue =
    failing?.mayPass && failureHistory.answersSinceFailure >= 8 * 4 ** (failing.failures - 1) && remaining > 8 * good;
  const latest = observations.answers.at(-1);
  const retry = isDue ? bad : good;
  const width = remaining / good - remaining / midway > WORTH_TRYING ? midway : retry;
  if (!mayTry || width === good || (latest && facts.limits.cap && latest.rows >= observations.maxima.rows * 0.75))
    return { width: good };
  if (kind === 'fails' || kind === 'short' || (latest && latest.rows >= LEAST_CAP)) return { width, isTrial: true };
  const test = reachTest(kind === 'backward' ? 'backward' : 'forward', width, facts);
  return test && widthOf(test.span) > good
    ? { width: good, isTrial: true, check: { ...test, purpose: 'span_limit' } }
    : { width: good };
}
