import { hash } from 'node:crypto';
import type { Reading } from './field-value.js';
import { canonicalText, isTidy } from './text.js';
import { ExactNumber, type Value } from './value.js';
import { canonicalJson, textOf } from './write-json.js';

/*
 * The encoding under every stored hash, which can therefore never change. It has one line for each field that has a
 * value, sorted by the UTF-16 code units of the names: the name as a JSON string, a mark, and the value.
 *
 *   "amount"=1200.5      canonical text, which never holds a line break
 *   "tags":["a","b"]     canonical JSON: an untyped list or object, or a text with half a surrogate pair
 *   "due"?"n/a"          a value that could not be read, as a JSON string
 */

/** UTF-8 would turn every half of a pair into the same character. */
const encodeText = (text: string) => (text.isWellFormed() ? `=${text}\n` : `:${JSON.stringify(text)}\n`);

export const encodeName = (name: string): string => JSON.stringify(name);

/** A typed field's line after its name. */
export function encodeReading(reading: Reading): string | null {
  if (reading === null) return null;
  return typeof reading === 'string' ? encodeText(reading) : `?${JSON.stringify(reading.text)}\n`;
}

/** An untyped field's line after its name. `5` and `"5"` are one value there; `"5.0"` and `"05"` are others. */
export function encodeUntyped(value: Value): string | null {
  if (typeof value === 'string') return isTidy(value) ? `=${value}\n` : encodeText(canonicalText(value));
  if (value === null) return null;
  return typeof value === 'object' && !(value instanceof ExactNumber)
    ? `:${canonicalJson(value)}\n`
    : `=${textOf(value)}\n`;
}

/** The first 128 bits of the SHA-256 of the lines in UTF-8. */
export const hashLines = (lines: string): string => hash('sha256', lines, 'hex').slice(0, 32);
