// A fast path for flat JSON records. They stay text until a row is made of them, so that their values are never
// alive long enough to be copied by the garbage collector.
import { DataEntry } from './data-entry.js';
import type { Entry } from './entry.js';
import type { Fields, Value } from './value.js';

// These patterns match valid JSON that `JSON.stringify` would write identically, so its text can be stored as it is.
const LETTERS = String.raw`[^"\\\0-\x1f\ud800-\udfff]*`;
const PLAIN_STRING = String.raw`"${LETTERS}(?:\\["\\bfnrt]${LETTERS}){0,99}"`;
const PLAIN_NUMBER = String.raw`-?[1-9]\d{0,14}|0|-?(?=[\d.]{3,15}[,}])(?!0\.0{6})(?:0|[1-9]\d*)\.\d*[1-9]`;
const PLAIN_MEMBER = `${PLAIN_STRING}:(?:${PLAIN_STRING}|${PLAIN_NUMBER}|true|false|null)`;
const PLAIN_OBJECT = new RegExp(String.raw`\{${PLAIN_MEMBER}(?:,${PLAIN_MEMBER}){0,499}\}`, 'y');

/** A member's value in a plain object: a text without escapes, or else a number or a word. */
const SIMPLE_VALUE = String.raw`(?:"([^"\\]*)"|([^",}]+))`;
/** Compiling a pattern costs as much as parsing some hundred records. */
const MOST_READERS = 100;
const MOST_FIELDS = 100;

/** Gives the fields of a plain object that has certain names in a certain order, and undefined for any other. */
type Reader = (text: string) => Fields | undefined;

const wordOrNumber = (text: string): Value =>
  text === 'null' ? null : text === 'true' || text === 'false' ? text === 'true' : Number(text);

function createReader(example: Fields): Reader {
  const names = Object.keys(example);
  const members = names.map((name) => `${JSON.stringify(name).replace(/[^\w\s]/g, '\\$&')}:${SIMPLE_VALUE}`);
  const pattern = new RegExp(`^\\{${members.join(',')}\\}$`);
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  return (text) => {
    const match = pattern.exec(text);
    if (!match) return undefined;
    const fields: Fields = { ...blank };
    for (let place = 0; place < names.length; place++)
      fields[names[place] as string] = match[2 * place + 1] ?? wordOrNumber(match[2 * place + 2] as string);
    return fields;
  };
}

const readers = new Map<string, Reader>();
let latestReader: Reader | undefined;

/** As `JSON.parse`, in a third of the time for a record that has the names of the one before. */
function parsePlain(text: string): Fields {
  const read = latestReader?.(text);
  if (read) return read;
  const fields: Fields = JSON.parse(text);
  const names = Object.keys(fields);
  const key = names.join();
  if (!readers.has(key) && readers.size < MOST_READERS && names.length <= MOST_FIELDS)
    readers.set(key, createReader(JSON.parse(text)));
  latestReader = readers.get(key);
  return fields;
}

/** One record is read at a time, so only the latest is kept parsed. */
let latest: { readonly of: PlainEntry; readonly parsed: DataEntry } | undefined;

class PlainEntry implements Entry {
  constructor(readonly rawText: string) {}

  get #parsed(): DataEntry {
    if (latest?.of !== this) latest = { of: this, parsed: new DataEntry(parsePlain(this.rawText)) };
    return latest.parsed;
  }

  at(path: string): Value | undefined {
    return this.#parsed.at(path);
  }

  fields(): Fields {
    return this.#parsed.fields();
  }

  raw(): Value {
    return this.#parsed.raw();
  }
}

/** The record that begins at `start`, if it is a flat object in JSON's shortest spelling. */
export function plainEntryAt(text: string, start: number): (Entry & { readonly rawText: string }) | undefined {
  PLAIN_OBJECT.lastIndex = start;
  return PLAIN_OBJECT.test(text) ? new PlainEntry(text.slice(start, PLAIN_OBJECT.lastIndex)) : undefined;
}
