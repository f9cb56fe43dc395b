import { canonicalDecimal, digitsOf } from './decimal.js';
import { canonicalText, storableText } from './text.js';
import { ExactNumber, NEEDS_EXACT_WRITER, type Value } from './value.js';

interface JsonStyle {
  readonly name: (name: string) => string;
  readonly text: (text: string) => string;
  readonly number: (number: number | ExactNumber) => string;
  readonly sorted: boolean;
}

const unchanged = (text: string) => text;
const AS_IT_CAME: JsonStyle = { name: unchanged, text: unchanged, number: String, sorted: false };
const CANONICAL: JsonStyle = { name: unchanged, text: canonicalText, number: digitsOf, sorted: true };
const STORABLE: JsonStyle = {
  name: storableText,
  text: storableText,
  number: (number) => canonicalDecimal(String(number)) ?? `"${number}"`,
  sorted: false,
};

/** Whether JSON has none of the escapes that `jsonb` refuses. A false alarm only costs time. */
const isStorable = (json: string) => !json.includes('\\') || !/\\u(?:0000|d[89a-f])/.test(json);

function write(value: unknown, style: JsonStyle): string {
  if (typeof value === 'string') return JSON.stringify(style.text(value));
  if (typeof value === 'number' || value instanceof ExactNumber) return style.number(value);
  if (typeof value !== 'object' || value === null) return String(value ?? null);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, style)).join(',')}]`;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  if (style.sorted) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([name, item]) => `${JSON.stringify(style.name(name))}:${write(item, style)}`).join(',')}}`;
}

function writeNatively(value: unknown): string | null {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error === NEEDS_EXACT_WRITER) return null;
    throw error;
  }
}

/** As `JSON.stringify`, with exact numbers as numbers. */
export const stringifyJson = (value: unknown): string => writeNatively(value) ?? write(value, AS_IT_CAME);

/** One text for all spellings of a value: names sorted, texts and numbers canonical. */
export const canonicalJson = (value: Value): string => write(value, CANONICAL);

/** JSON that `jsonb` accepts. What it would refuse becomes U+FFFD in a text, and a text in place of a number. */
export function storableJson(value: Value): string {
  const text = writeNatively(value);
  return text !== null && isStorable(text) ? text : write(value, STORABLE);
}

/** The text of any value: a number's digits, and JSON for a list or an object. */
export function textOf(value: Value): string {
  if (typeof value === 'string') return value;
  return typeof value === 'number' || value instanceof ExactNumber ? digitsOf(value) : canonicalJson(value);
}

/** A record's raw and storable JSON. It is serialised only once where they are the same. */
export function rawAndStorableJson(value: Value): { raw: string; storable: string } {
  const text = writeNatively(value);
  if (text !== null && isStorable(text)) return { raw: text, storable: text };
  return { raw: text ?? write(value, AS_IT_CAME), storable: write(value, STORABLE) };
}
