import Big from 'big.js';
import { UsageError } from '../../core/errors.js';

/** The most digits that all Parquet readers accept in a decimal. */
export const MOST_DIGITS = 38;

/** Most numbers are of this kind, and need no arithmetic. */
const COUNTING_NUMBER = /^[1-9]\d*$/;

/** How many digits a number has before and after its point. */
export function sizeOfNumber(json: string): { whole: number; scale: number } {
  if (COUNTING_NUMBER.test(json)) return { whole: json.length, scale: 0 };
  const { c: digits, e: exponent } = Big(json);
  return { whole: digits[0] === 0 ? 0 : Math.max(0, exponent + 1), scale: Math.max(0, digits.length - exponent - 1) };
}

/** The number times 10 to the power of `scale`, which must be at least its decimal places. */
export const unscaled = (json: string, scale: number): bigint =>
  BigInt(COUNTING_NUMBER.test(json) ? json + '0'.repeat(scale) : Big(json).toFixed(scale).replace('.', ''));

/** Refuses a number that a column of type `decimal(38, scale)` would round or overflow. */
export function checkFits(field: string, json: string, scale: number): void {
  const size = sizeOfNumber(json);
  if (size.scale <= scale && size.whole <= MOST_DIGITS - scale) return;
  const advice =
    size.whole + size.scale > MOST_DIGITS
      ? 'No decimal type holds it. Give the field `type: text`.'
      : `Give the field a \`scale\` of ${size.scale > scale ? `${size.scale} or more` : `${MOST_DIGITS - size.whole} or less`} under \`fields\`.`;
  const shown = json.length > 60 ? `${json.slice(0, 60)}…` : json;
  throw new UsageError(
    `${field} has the value ${shown}, which does not fit decimal(${MOST_DIGITS}, ${scale}) and is never rounded. ${advice}`,
  );
}
