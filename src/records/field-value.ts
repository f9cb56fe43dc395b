import type { DatasetConfig, Field } from '../config/dataset.js';
import { canonicalDecimal } from './decimal.js';
import { parseJson } from './parse-json.js';
import { canonicalText, storableText } from './text.js';
import { createDateReader, createTimestampReader } from './time-value.js';
import { ExactNumber, type Value } from './value.js';
import { canonicalJson, storableJson, textOf } from './write-json.js';

/** A value that is not of its field's type. */
export interface Unreadable {
  readonly text: string;
}

/** A field's canonical text, null for no value, or the text that could not be read. */
export type Reading = string | null | Unreadable;

/** `isCanonical` says that the value, if it is a text, is known to be canonical ASCII. */
export type FieldReader = (value: Value, isCanonical?: boolean) => Reading;

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', 'off', '0'].map((word) => [word, false] as const),
]);

export const readBoolean = (text: string): boolean | undefined => BOOLEANS.get(text.toLowerCase());

/** Parses a string that holds a JSON list or object, since CSV and HTML can carry those only as text. */
function embeddedJson(value: Value): Value {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}

function inCase(field: Field, text: string): string {
  if (!field.case) return text;
  return field.case === 'upper' ? text.toUpperCase() : text.toLowerCase();
}

const LINE_BREAK = /[\n\r\u2028\u2029]/;

/** Whether a text has several lines. Line breaks at its start or end do not count. */
const hasLines = (value: Value): value is string => typeof value === 'string' && LINE_BREAK.test(value.trim());

function converterOf(
  field: Field,
  timezone: string,
  statesTimezone: boolean,
): (text: string, value: Value) => string | null {
  switch (field.type) {
    case 'number':
      return (text, value) => {
        if (typeof value === 'number') return text;
        return canonicalDecimal(text, value instanceof ExactNumber ? '.' : field.decimal);
      };
    case 'date':
      return createDateReader(field, statesTimezone ? timezone : null);
    case 'timestamp':
      return createTimestampReader(field, timezone);
    case 'boolean':
      return (text) => readBoolean(text)?.toString() ?? null;
    case 'json':
      return (_, value) => canonicalJson(embeddedJson(value));
    default:
      if (!field.case) return (text) => text;
      return (text) => canonicalText(inCase(field, text));
  }
}

/** Makes the values of one typed field canonical. `timezone` is that of times that carry none. */
export function createFieldReader(
  dataset: DatasetConfig,
  field: Field,
  timezone: string,
  statesTimezone = dataset.statesTimezone,
): FieldReader {
  const nulls = dataset.null_values.map(canonicalText);
  const convert = converterOf(field, timezone, statesTimezone);
  return (value, isCanonical) => {
    if (value === null) return null;
    const text = typeof value !== 'string' ? textOf(value) : isCanonical ? value : canonicalText(value);
    return nulls.includes(text) ? null : (convert(text, value) ?? { text });
  };
}

/**
 * The text stored in a field's column, which Postgres can cast to its type. A text of several lines keeps its white
 * space.
 */
export function columnText(field: Field, canonical: string, value: Value, isCanonical = false): string {
  if (field.type === 'text' && isCanonical) return canonical;
  if (field.type === 'text') return storableText(hasLines(value) ? inCase(field, value) : canonical);
  // White space inside JSON is no part of a record's identity, but it is part of the data.
  if (field.type === 'json') return storableJson(embeddedJson(value));
  // Cuts a timestamp to microseconds, because Postgres would round it, perhaps into the next day.
  return field.type === 'timestamp' && canonical.length > 27 ? `${canonical.slice(0, 26)}Z` : canonical;
}

/**
 * Converts one value to its column's text, on one line. Gives null for a null value and undefined for an unreadable
 * one.
 */
export function canonicalValue(
  dataset: DatasetConfig,
  field: Field,
  value: Value,
  zone = dataset.timezone,
): string | null | undefined {
  const reading = createFieldReader(dataset, field, zone)(value);
  if (typeof reading === 'string') return columnText(field, reading, field.type === 'text' ? reading : value);
  return reading === null ? null : undefined;
}
