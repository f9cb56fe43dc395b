import { isUtf8 } from 'node:buffer';
import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet';
import { DAY } from '../../core/duration.js';
import { canonicalDecimal } from '../../records/decimal.js';
import { parseJson } from '../../records/parse-json.js';
import { ExactNumber, type Fields, setField, type Value } from '../../records/value.js';

type Convert = (value: unknown) => Value;

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

/** The ISO spelling, without a zone, of a count of 10^-digits seconds since 1970. */
function spellTime(count: bigint, digits: number): string {
  const unit = 10n ** BigInt(digits);
  const part = ((count % unit) + unit) % unit;
  const date = new Date(Number((count - part) / unit) * 1000);
  // Some databases write infinity as the largest count, which is no date.
  if (Number.isNaN(date.getTime())) return `${count}e-${digits} s`;
  const fraction = String(part).padStart(digits, '0').replace(/0+$/, '');
  return date.toISOString().slice(0, -5) + (fraction && `.${fraction}`);
}

/** The reader's own parsers round times to milliseconds, and the numbers in JSON to doubles. */
export const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (count) => spellTime(count, DIGITS.MILLIS),
  timestampFromMicroseconds: (count) => spellTime(count, DIGITS.MICROS),
  timestampFromNanoseconds: (count) => spellTime(count, DIGITS.NANOS),
  dateFromDays: (days) => spellTime(BigInt(days) * BigInt(DAY), DIGITS.MILLIS).replace(/T.*/, ''),
  jsonFromBytes: (bytes) => bytes && parseJson(Buffer.from(bytes).toString()),
};

function scaleOf({ logical_type, converted_type, scale = 0 }: SchemaElement): number | undefined {
  if (logical_type?.type === 'DECIMAL') return logical_type.scale;
  return converted_type === 'DECIMAL' ? scale : undefined;
}

/** The reader turns decimals into doubles. Given this schema, it gives their unscaled integers instead. */
export function withoutDecimals(element: SchemaElement): SchemaElement {
  const { logical_type, converted_type, ...plain } = element;
  return scaleOf(element) === undefined ? element : plain;
}

function exactly(digits: string): Value {
  const number = Number(digits);
  return String(number) === digits && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : new ExactNumber(digits);
}

function decimalOf(unscaled: unknown, scale: number): Value {
  const integer =
    unscaled instanceof Uint8Array
      ? BigInt.asIntN(unscaled.length * 8, BigInt(`0x0${Buffer.from(unscaled).toString('hex')}`))
      : unscaled;
  const text = `${integer}e${-scale}`;
  return exactly(canonicalDecimal(text) ?? text);
}

/** The shortest decimal that is this 32-bit float, so that 0.1 is not 0.10000000149011612. */
function shortestFloat(float: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(float.toPrecision(digits));
    if (Math.fround(short) === float) return short;
  }
  return float;
}

/** Converts a value that needs no schema. `NaN` and infinities are read as in JSON. */
function plainValue(value: unknown): Value {
  if (typeof value === 'bigint') return exactly(String(value));
  if (typeof value === 'number' && !Number.isFinite(value)) return Number.isNaN(value) ? null : String(value);
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return (value ?? null) as Value;
  if (value instanceof Uint8Array) return Buffer.from(value).toString(isUtf8(value) ? 'utf8' : 'base64');
  return Array.isArray(value) ? value.map(plainValue) : fieldsOf(value, () => plainValue);
}

function fieldsOf(object: unknown, converterFor: (name: string) => Convert): Fields {
  const fields: Fields = {};
  for (const [name, value] of Object.entries(object as object)) setField(fields, name, converterFor(name)(value));
  return fields;
}

function leafConverterOf(element: SchemaElement): Convert {
  const { type, logical_type: logical, converted_type: converted } = element;
  const scale = scaleOf(element);
  if (scale !== undefined) return (value) => decimalOf(value, scale);
  const isOldTimestamp = type === 'INT96' || converted?.startsWith('TIMESTAMP_');
  if (logical?.type === 'TIMESTAMP' ? logical.isAdjustedToUTC : isOldTimestamp) return (text) => `${text}Z`;
  const unit = logical?.type === 'TIME' ? logical.unit : /^TIME_(\w+)/.exec(converted ?? '')?.[1];
  if (unit) return (count) => spellTime(BigInt(count as number), DIGITS[unit as keyof typeof DIGITS]).slice(11);
  return type === 'FLOAT' ? (float) => plainValue(shortestFloat(float as number)) : plainValue;
}

/** Gives the function that converts what the reader made of a column or a row. `count` is told the length of each text. */
export function converterOf({ element, children }: SchemaTree, count: (bytes: number) => void): Convert {
  const [first] = children;
  const inner = (node: SchemaTree | undefined) => (node ? converterOf(node, count) : plainValue);
  const kind = element.logical_type?.type ?? element.converted_type;
  let convert: Convert;
  if (!first) convert = leafConverterOf(element);
  else if (kind === 'VARIANT') convert = plainValue;
  else if (kind === 'LIST') convert = inner(first.children.length === 1 ? first.children[0] : first);
  else if (kind === 'MAP') {
    const convertValue = inner(first.children[1]);
    convert = (map) => fieldsOf(map, () => convertValue);
  } else {
    const byName = new Map(children.map((child) => [child.element.name, inner(child)]));
    convert = (struct) => fieldsOf(struct, (name) => byName.get(name) ?? plainValue);
  }
  return function convertAny(value): Value {
    if (value === null || value === undefined) return null;
    if (Array.isArray(value)) return value.map(convertAny);
    const converted = convert(value);
    if (!first && typeof converted === 'string') count(converted.length);
    return converted;
  };
}
