// A fast path for the commonest answer: one list of flat records, with a few values around it. Only those are parsed.
import { randomUUID } from 'node:crypto';
import { DataEntry } from '../../records/data-entry.js';
import type { Entry } from '../../records/entry.js';
import { DEEPEST_NESTING } from '../../records/nesting.js';
import { parseJson } from '../../records/parse-json.js';
import { plainEntryAt } from '../../records/plain-entry.js';
import { endOfValue } from '../../records/scan-json.js';
import { type Fields, isFields, type Value } from '../../records/value.js';

export interface PlainList {
  /** The whole answer. Its list is parsed when it is first read. */
  readonly root: () => Value;
  /** The list's path, if that can mean nothing else. */
  readonly path: string | undefined;
  readonly entries: Entry[];
}

/** Takes the list's place while the rest is parsed. */
const STAND_IN = randomUUID();
const LIST_OF_OBJECTS = /\[[ \t\n\r]*(?=\{")/;
const AFTER_ITEM = /[ \t\n\r]*(?:(\])|,[ \t\n\r]*(?=\{))/y;
/** How deep the list may lie in objects. */
const DEEPEST_LIST = 8;
const SIMPLE_NAME = /^[a-z_][\w-]*$/i;

/** The objects from `start` to the end of their list. Undefined unless the first is plain. */
function readItems(text: string, start: number): { entries: Entry[]; end: number } | undefined {
  const entries: Entry[] = [];
  for (let at = start; ; ) {
    const plain = plainEntryAt(text, at);
    if (!plain && entries.length === 0) return undefined;
    const end = plain ? at + plain.rawText.length : endOfValue(text, at);
    entries.push(plain ?? new DataEntry(parseJson(text.slice(at, end), DEEPEST_NESTING - DEEPEST_LIST - 1)));
    if (text[end] === ',' && text[end + 1] === '{') at = end + 1;
    else {
      AFTER_ITEM.lastIndex = end;
      const after = AFTER_ITEM.exec(text);
      if (!after) return undefined;
      at = AFTER_ITEM.lastIndex;
      if (after[1]) return { entries, end: at };
    }
  }
}

/** The object that has the stand-in, and the names that lead to the stand-in. */
function findStandIn(value: Value, names: readonly string[]): { holder: Fields; names: string[] } | undefined {
  if (!isFields(value) || names.length >= DEEPEST_LIST) return undefined;
  for (const [name, item] of Object.entries(value)) {
    const found = item === STAND_IN ? { holder: value, names: [...names, name] } : findStandIn(item, [...names, name]);
    if (found) return found;
  }
  return undefined;
}

function read(text: string): PlainList | undefined {
  const opening = LIST_OF_OBJECTS.exec(text);
  const items = opening && readItems(text, opening.index + opening[0].length);
  // A record's text keeps the whole answer in memory, so the list must be at least half of it.
  if (!items || items.end - opening.index < text.length / 2) return undefined;
  const { entries, end } = items;
  const rest = parseJson(`${text.slice(0, opening.index)}"${STAND_IN}"${text.slice(end)}`);
  let list: Value | undefined;
  const parsedList = () => (list ??= entries.map((entry) => entry.raw()));
  if (rest === STAND_IN) return { root: parsedList, path: '.', entries };

  const found = findStandIn(rest, []);
  if (!found) return undefined;
  const { holder, names } = found;
  Object.defineProperty(holder, names.at(-1) as string, { get: parsedList });
  // A path prefers a name that has its dots in it.
  let level = rest;
  const isClear = names.every((name, index) => {
    if (index > 0) level = (level as Fields)[names[index - 1] as string] as Value;
    return SIMPLE_NAME.test(name) && !Object.keys(level as Fields).some((other) => other.startsWith(`${name}.`));
  });
  return { root: () => rest, path: isClear ? names.join('.') : undefined, entries };
}

/** Undefined for any other answer, and for a faulty one, which the plain parser describes. */
export function readPlainList(text: string): PlainList | undefined {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}
