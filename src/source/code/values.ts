import { parseJson } from '../../records/parse-json.js';
import { ExactNumber, isFields, type Value } from '../../records/value.js';
import { isRecord, kindOf } from './faults.js';

/** A number that a double would round. It computes as a number, and is written with all its digits. */
class LongNumber extends Number {
  constructor(readonly digits: string) {
    super(digits);
  }

  override toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }
}

const mapFields = <From, To>(fields: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, change(value)]));

function forCode(value: Value): unknown {
  if (value instanceof ExactNumber) return new LongNumber(value.text);
  if (Array.isArray(value)) return value.map(forCode);
  return isFields(value) ? mapFields(value, forCode) : value;
}

/** As `JSON.parse`, but a number that would be rounded keeps its digits. */
export const parseForCode = (text: string): unknown => forCode(parseJson(text));

/** As JSON would hold a value, with every digit of a long number. Throws a `TypeError` for what JSON would lose. */
export function valueOfCode(value: unknown): Value {
  if (value === undefined || value === null || Number.isNaN(value)) return null;
  if (value instanceof LongNumber) return new ExactNumber(value.digits);
  if (typeof value === 'bigint') return parseJson(String(value));
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return Array.from(value, valueOfCode);
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') return valueOfCode(toJSON.call(value));
  if (!isRecord(value)) throw new TypeError(kindOf(value));
  const defined = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(defined.map(([name, item]) => [name, valueOfCode(item)]));
}
