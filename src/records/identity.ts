import { hash } from 'node:crypto';
import type { Reading } from './field-value.js';
import { canonicalText, isCanonicalAscii } from './text.js';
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

/**
 * The start of a field's line for each mark. It includes the line break before it, which saves a concatenation per
 * field.
 */
export interface LineStarts {
  readonly text: string;
  readonly json: string;
  readonly unreadable: string;
}

export function lineStartsOf(name: string): LineStarts {
  const start = (mark: string) => ['\n', JSON.stringify(name), mark].join('');
  return { text: start('='), json: start(':'), unreadable: start('?') };
}

/** Encodes a text. One with a lone surrogate is written as JSON, because UTF-8 makes all lone surrogates equal. */
const encodeText = (starts: LineStarts, text: string) =>
  text.isWellFormed() ? starts.text + text : starts.json + JSON.stringify(text);

/** A typed field's line. */
export function encodeReading(starts: LineStarts, reading: Reading): string | null {
  if (reading === null) return null;
  return typeof reading === 'string' ? encodeText(starts, reading) : starts.unreadable + JSON.stringify(reading.text);
}

/** An untyped field's line. `5` and `"5"` are one value there; `"5.0"` and `"05"` are others. */
export function encodeUntyped(starts: LineStarts, value: Value): string | null {
  if (typeof value === 'string')
    return isCanonicalAscii(value) ? starts.text + value : encodeText(starts, canonicalText(value));
  if (value === null) return null;
  return typeof value === 'object' && !(value instanceof ExactNumber)
    ? starts.json + canonicalJson(value)
    : starts.text + textOf(value);
}

/** The first 128 bits of the SHA-256 of the text in UTF-8. */
export const hashText = (text: string): string => hash('sha256', text, 'hex').slice(0, 32);

/** Hashes encoded lines, after moving each line's break from its start to its end as the encoding requires. */
export const hashLines = (lines: string): string => hashText(`${lines}\n`.slice(1));
