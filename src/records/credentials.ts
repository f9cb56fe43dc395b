// A source may echo a credential in its records, for example in a link. It is taken out before anything is derived.
import { parseJson } from './parse-json.js';
import { type Fields, isFields, setField, type Value } from './value.js';
import { stringifyJson } from './write-json.js';

type Redactor = (text: string) => string;

function redactValue(value: Value, redact: Redactor): Value {
  if (typeof value === 'string') return redact(value);
  if (Array.isArray(value)) return value.map((item) => redactValue(item, redact));
  if (isFields(value)) {
    const fields: Fields = {};
    for (const [name, item] of Object.entries(value)) setField(fields, redact(name), redactValue(item, redact));
    return fields;
  }
  // Redacts a number only if all of it is the credential. The same digits inside a longer number are a coincidence.
  const shown = redact(String(value));
  return shown === String(value) || /\d/.test(shown) ? value : shown;
}

/** A JSON text without the credentials in it. One that has none is returned as it is. */
export function redactJson(json: string, redact: Redactor): string {
  // Undoes JSON escapes first, because they would hide a credential from the search.
  const plain = json.includes('\\') && /\\[u/]/.test(json) ? stringifyJson(parseJson(json, Infinity)) : json;
  if (redact(plain) === plain) return json;
  const value = parseJson(json, Infinity);
  const redacted = stringifyJson(redactValue(value, redact));
  return redacted === stringifyJson(value) ? json : redacted;
}
