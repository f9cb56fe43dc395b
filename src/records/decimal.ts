/** The most digits that Postgres `numeric` holds before and after the point. */
const MOST_WHOLE_DIGITS = 131_072;
const MOST_FRACTION_DIGITS = 16_383;

const CANONICAL = /^(?:0|-?[1-9]\d{0,99}(?:\.\d{0,99}[1-9])?)$/;
const UNGROUPED = /^([+\-−]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
/** Digits grouped in threes, or in the Indian way. `1,5` and `0,500` do not match. */
const GROUPED = /^[+\-−]?(?:[1-9]\d{0,2}([, '’])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$/;

/**
 * An exact decimal with no exponent, grouping, plus sign or spare zero. Null for a text that is no number, or one that
 * Postgres cannot hold.
 */
export function canonicalDecimal(written: string, point: '.' | ',' = '.'): string | null {
  if (written.length > 2 * MOST_WHOLE_DIGITS) return null;
  const text = point === '.' ? written : written.replace(/[.,]/g, (mark) => (mark === '.' ? ',' : '.'));
  if (CANONICAL.test(text)) return text;
  const match = UNGROUPED.exec(GROUPED.test(text) ? text.replace(/[, '’]/g, '') : text);
  if (!match) return null;
  const [, sign, whole = '', fraction = '', exponent = '0'] = match;
  const all = whole + fraction;
  if (all === '') return null;
  const first = all.search(/[1-9]/);
  if (first < 0) return '0';
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const digits = all.slice(first, end);
  const pointAt = whole.length - first + Number(exponent);
  if (pointAt > MOST_WHOLE_DIGITS || digits.length - pointAt > MOST_FRACTION_DIGITS) return null;
  const minus = sign && sign !== '+' ? '-' : '';
  if (pointAt <= 0) return `${minus}0.${'0'.repeat(-pointAt)}${digits}`;
  if (pointAt >= digits.length) return minus + digits.padEnd(pointAt, '0');
  return `${minus}${digits.slice(0, pointAt)}.${digits.slice(pointAt)}`;
}

/** A JSON number's canonical digits, or its own spelling where Postgres cannot hold it. */
export function digitsOf(number: { toString(): string }): string {
  const text = number.toString();
  return typeof number === 'number' && !text.includes('e') ? text : (canonicalDecimal(text) ?? text);
}

/** Converts to a JavaScript number if that keeps the value, and otherwise gives the digits as a string. */
export function numberOrDigits(number: string): number | string {
  const [double, digits] = [Number(number), digitsOf(number)];
  return Math.abs(double) <= Number.MAX_SAFE_INTEGER && digitsOf(double) === digits ? double : digits;
}
