import { canonicalDecimal } from '../../records/decimal.js';

export type DecimalMark = '.' | ',';

const LONGEST = 1000;
const GROUPS = "\\s'’_";

const patternFor = (mark: DecimalMark): RegExp => {
  const group = `[${mark === '.' ? ',' : '.'}${GROUPS}]`;
  const whole = `\\d*|[1-9]\\d{0,2}(?:${group}\\d{2,3})*${group}\\d{3}`;
  return new RegExp(`^([-+−]?)\\p{Sc}?\\s?(${whole})(?:[${mark}](\\d*))?(e[-+]?\\d+)?\\s?\\p{Sc}?$`, 'iu');
};
const PATTERNS = { '.': patternFor('.'), ',': patternFor(',') };

function readWith(mark: DecimalMark, text: string): string | null {
  const [, sign, whole = '', fraction = '', power = ''] = (text.length <= LONGEST && PATTERNS[mark].exec(text)) || [];
  // Nobody groups the digits before an exponent.
  if ((!whole && !fraction) || (power && /\D/.test(whole))) return null;
  return canonicalDecimal(`${sign}${whole.replace(/\D/g, '')}.${fraction}${power}`);
}

/** The decimal mark that a file's numbers show, where they agree on one. */
export function decimalMarkOf(numbers: readonly string[]): DecimalMark | null {
  const fitting = (['.', ','] as const).filter((mark) =>
    numbers.some((text) => readWith(mark, text) !== null && readWith(mark === '.' ? ',' : '.', text) === null),
  );
  return fitting.length === 1 ? (fitting[0] ?? null) : null;
}

/** The numbers that a text may mean. There are two for `1.234` in a file whose decimal mark is unknown. */
export function numberReadings(text: string, mark: DecimalMark | null): string[] {
  const preferred = mark && readWith(mark, text);
  if (preferred) return [preferred];
  return [...new Set([readWith('.', text), readWith(',', text)])].filter((reading) => reading !== null);
}

/** The counts that a text may mean. A count is whole, so `5.120` is 5120, and `5,000` is never 5. */
export function countReadings(text: string, mark: DecimalMark | null): string[] {
  const counts = numberReadings(text, null).filter((reading) => /^\d+$/.test(reading));
  if (counts.length < 2) return counts;
  return text.includes(',') ? numberReadings(text, '.') : mark === ',' ? numberReadings(text, ',') : counts;
}
