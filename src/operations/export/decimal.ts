import { digitsOf } from '../../records/decimal.js';

/** `units / 10 ** scale`. */
export interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

const scaleOf = (digits: string): number => (digits.includes('.') ? digits.length - digits.indexOf('.') - 1 : 0);

/** How many digits a JSON number needs before and after the point. */
export function placesOf(number: string): { readonly whole: number; readonly scale: number } {
  const digits = digitsOf(number);
  const scale = scaleOf(digits);
  const sign = digits.startsWith('-') ? 1 : 0;
  return { whole: digits[sign] === '0' ? 0 : digits.length - sign - (scale && scale + 1), scale };
}

export function decimalOf(number: string): Decimal {
  const digits = digitsOf(number);
  return { units: BigInt(digits.replace('.', '')), scale: scaleOf(digits) };
}

/** `scale` must be at least the number's own. */
export const unitsAt = (number: Decimal, scale: number): bigint =>
  scale === number.scale ? number.units : number.units * 10n ** BigInt(scale - number.scale);

export function add(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(a, scale) + unitsAt(b, scale), scale };
}

/** Canonical, so that equal numbers have equal texts. */
export const decimalText = ({ units, scale }: Decimal): string => digitsOf(`${units}e-${scale}`);

/** A JavaScript number where that is safe and prints as the same value, and otherwise the digits. */
export function numberOrDigits(number: string): number | string {
  const [double, digits] = [Number(number), digitsOf(number)];
  return Math.abs(double) <= Number.MAX_SAFE_INTEGER && digitsOf(double) === digits ? double : digits;
}
