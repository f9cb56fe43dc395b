import { type Judgement, provenBy } from '../../core/ledger.js';
import { widthOf } from '../../core/span.js';
import { hasRows, missingCount, type ObservedAnswer, type Proof } from './answer.js';
import { type JudgeFacts, reachFor } from './verdict.js';

/** The finding that the ledger gets for a proof, with the figures behind it. */
export function describeProof(answer: ObservedAnswer, { size }: Proof, { observations }: JudgeFacts): Judgement {
  const { rows, after, total, halves } = answer;
  const figures: Record<Proof['size'], string> = {
    total: `${answer.distinct} distinct rows${answer.distinct === total ? '' : ` and ${answer.copies} copies`}, and a total of ${total}`,
    few_rows: hasRows(answer) ? `${rows} rows, under any cap` : 'no rows, and a later answer had some',
    larger_answer: `${rows} rows, and a later answer had ${after.rows}`,
    halves: `${rows} rows, and its parts had ${halves?.parts.map((part) => part.rows).join(' and ')}, none of them new`,
    interior: `${rows} sorted rows, whole up to the end that cuts take off`,
    smallest_window: `${rows} rows, the largest answer, with no sign of a cap`,
    split_by: `${rows} rows in parts that are each under the cap`,
  };
  const width = widthOf(answer.span);
  if (width <= observations.known.day || size === 'halves' || size === 'interior')
    return provenBy([size], figures[size]);
  const { forward, backward } = reachFor(answer, size, observations);
  const isTrusted = !hasRows(answer) && Math.min(forward, backward) < width;
  return provenBy([size, 'reach'], `${figures[size]}${isTrusted ? '; a later answer as wide had rows' : ''}`);
}

export function describeShortfall(answer: ObservedAnswer): string {
  if (answer.saidShort) return answer.saidShort;
  const missing = missingCount(answer);
  return missing > 0
    ? `${answer.rows} rows, lacking ${missing} that other answers hold`
    : `${answer.rows} rows, which a cap may have cut`;
}
