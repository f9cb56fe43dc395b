// A fast path for flat JSON records. They stay text until a row is made of them, so that their values are never
// alive long enough to be copied by the garbage collector.
import { DataEntry } from './data-entry.js';
import { type Entry, type ListedFields, listedOf } from './entry.js';
import { type Fields, setField, type Value } from './value.js';

// These patterns match valid JSON that `JSON.stringify` would write identically, so its text can be stored as it is.
const LETTERS = String.raw`[^"\\\0-\x1f\ud800-\udfff]*`;
const PLAIN_STRING = String.raw`"${LETTERS}(?:\\["\\bfnrt]${LETTERS}){0,99}"`;
const PLAIN_NUMBER = String.raw`-?[1-9]\d{0,14}|0|-?(?=[\d.]{3,15}[,}])(?!0\.0{6})(?:0|[1-9]\d*)\.\d*[1-9]`;
const PLAIN_MEMBER = `${PLAIN_STRING}:(?:${PLAIN_STRING}|${PLAIN_NUMBER}|true|false|null)`;
const PLAIN_OBJECT = new RegExp(String.raw`\{${PLAIN_MEMBER}(?:,${PLAIN_MEMBER}){0,499}\}`, 'y');

/** A member's value in a plain object: a text that is canonical ASCII, or else any other. */
const VALUE = String.raw`(?:"((?:[!#-[\]-~]+(?: [!#-[\]-~]+)*)?)"|("[^"\\]*(?:\\.[^"\\]*)*"|[^",}]+))`;
/** Compiling a pattern costs as much as parsing some hundred records. */
const MOST_READERS = 100;
const MOST_FIELDS = 100;
/** A pattern needs memory for each word of a text. */
const LONGEST_READ = 20_000;

/** Reads a plain object that has certain names in a certain order, and gives undefined for any other. */
type Reader = (text: string) => ListedFields | undefined;

function otherValue(json: string): Value {
  if (json[0] === '"') return json.includes('\\') ? JSON.parse(json) : json.slice(1, -1);
  return json === 'null' ? null : json === 'true' || json === 'false' ? json === 'true' : Number(json);
}

function createReader(names: readonly string[]): Reader {
  const members = names.map((name) => `${JSON.stringify(name).replace(/[^\w\s]/g, '\\$&')}:${VALUE}`);
  const pattern = new RegExp(`^\\{${members.join(',')}\\}$`);
  return (text) => {
    const match = pattern.exec(text);
    if (!match) return undefined;
    const values = new Array<Value>(names.length);
    let isCanonical = true;
    for (let place = 0; place < names.length; place++) {
      const canonical = match[2 * place + 1];
      const value = canonical ?? otherValue(match[2 * place + 2] as string);
      if (canonical === undefined && typeof value === 'string') isCanonical = false;
      values[place] = value;
    }
    return { names, values, isCanonical };
  };
}

const readers = new Map<string, Reader>();
let latestReader: Reader | undefined;

/** Takes a third of the time of `JSON.parse` for a record that has the names of the one before. */
function readPlain(text: string): ListedFields {
  const read = text.length <= LONGEST_READ && latestReader?.(text);
  if (read) return read;
  const listed = listedOf(JSON.parse(text));
  const key = listed.names.join();
  if (!readers.has(key) && readers.size < MOST_READERS && listed.names.length <= MOST_FIELDS)
    readers.set(key, createReader(listed.names));
  latestReader = readers.get(key);
  return listed;
}

function fieldsOf({ names, values }: ListedFields): Fields {
  const fields: Fields = {};
  for (let place = 0; place < names.length; place++) setField(fields, names[place] as string, values[place] as Value);
  return fields;
}

/** One record is read at a time, so only the latest is kept parsed. */
let latest: { readonly of: PlainEntry; readonly parsed: DataEntry } | undefined;

class PlainEntry implements Entry {
  constructor(readonly rawText: string) {}

  get #parsed(): DataEntry {
    if (latest?.of !== this) latest = { of: this, parsed: new DataEntry(fieldsOf(this.listed())) };
    return latest.parsed;
  }

  listed(): ListedFields {
    return readPlain(this.rawText);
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
