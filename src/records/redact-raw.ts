// Replaces the values at a path in a record's raw form, whatever its format.
import type { AnyNode, Element } from 'domhandler';
import { HTML_RAW, loadCheerio, select, splitHtmlPath } from './html-entry.js';
import { itemsAt } from './path.js';
import { entryOfValue } from './row-maker.js';
import { canonicalText } from './text.js';
import { ExactNumber, type Fields, fieldOf, isBlank, isFields, setField, type Value } from './value.js';
import { textOf } from './write-json.js';
import { XML_RAW, XmlEntry } from './xml-entry.js';
import { XML_MARKUP, XML_OUTSIDE, XML_PREFIXES } from './xml-view.js';

/** Gives the text to put in a value's place. Null drops the value. */
export type Replace = ((text: string) => string) | null;

/** A shorter text may be part of an attribute by chance. */
const SHORTEST_ECHO = 5;

export function leavesIn(value: Value | undefined): Value[] {
  if (Array.isArray(value)) return value.flatMap(leavesIn);
  if (isFields(value)) return Object.values(value).flatMap(leavesIn);
  return value === undefined || isBlank(value) ? [] : [value];
}

function replaceLeaves(value: Value, replace: NonNullable<Replace>): Value {
  if (Array.isArray(value)) return value.map((item) => replaceLeaves(item, replace));
  if (!isFields(value)) return isBlank(value) ? value : replace(textOf(value));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, replaceLeaves(item, replace)]));
}

/**
 * A copy in which every scalar is an object of its own. Paths read it like the original, and what they find can be told
 * from an equal value elsewhere.
 */
function withDistinctLeaves(value: Value): Value {
  if (Array.isArray(value)) return value.map(withDistinctLeaves);
  if (!isFields(value)) return value === null ? null : new ExactNumber(textOf(value));
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, name === XML_PREFIXES ? item : withDistinctLeaves(item)]),
  );
}

/** The parts that the path leads to among fields that are named by a whole path, such as columns and outside values. */
const partsByName = (fields: Value | undefined, path: string): Value[] =>
  Object.entries(isFields(fields) ? fields : {}).flatMap(([name, value]) => {
    if (name === path || name.startsWith(`${path}.`)) return [value];
    return path.startsWith(`${name}.`) ? (itemsAt(value, path.slice(name.length + 1)) ?? []) : [];
  });

/** The parts of `copy` that the path leads to. */
function partsAt(copy: Value, path: string): Set<Value | undefined> {
  const element = isFields(copy) ? fieldOf(copy, XML_RAW) : undefined;
  if (element === undefined) {
    const found = entryOfValue(copy).at(path);
    const items = Array.isArray(found) ? found : [];
    return new Set([found, ...items, ...partsByName(copy, path), ...(itemsAt(copy, path) ?? [])]);
  }
  const originals = new WeakMap<Fields, Fields>();
  const found = new XmlEntry(element, originals).find(path, itemsAt) ?? [];
  const outside = partsByName(isFields(element) ? element[XML_OUTSIDE] : undefined, path);
  return new Set([...outside, ...found.map((part) => (isFields(part) ? originals.get(part) : part))]);
}

function redactData(raw: Value, path: string, replace: Replace): Value {
  const marked = withDistinctLeaves(raw);
  const parts = partsAt(marked, path);
  function visit(value: Value, copy: Value): Value | undefined {
    if (copy !== null && parts.has(copy)) return replace ? replaceLeaves(value, replace) : undefined;
    // A dropped item leaves a null, so that the others keep their positions.
    if (Array.isArray(value)) return value.map((item, index) => visit(item, (copy as Value[])[index] ?? null) ?? null);
    if (!isFields(value)) return value;
    const fields: Fields = {};
    for (const [name, item] of Object.entries(value)) {
      const kept = visit(item, fieldOf(copy as Fields, name) ?? null);
      if (kept !== undefined) setField(fields, name, kept);
    }
    // An element's own copy of its children's text would still have the value.
    if (XML_MARKUP in fields && textOf(fields) !== textOf(value)) delete fields[XML_MARKUP];
    return fields;
  }
  return visit(raw, marked) ?? {};
}

function redactMarkup(raw: Fields, path: string, replace: Replace): Value {
  const { [HTML_RAW]: markup, base = null, beside, ...added } = raw;
  const page = loadCheerio().load(String(markup), { xml: { xmlMode: false } }, false);
  const record = page.root().children().first();
  const { selector, attribute } = splitHtmlPath(path);
  const echoes = new Map<string, string>();
  const replaced = (text: string) => {
    const shown = text && replace ? replace(text) : '';
    if (text.length >= SHORTEST_ECHO) echoes.set(text, shown);
    return shown;
  };
  const isBeside = isFields(beside) && Object.hasOwn(beside, path);
  const found = isBeside || Object.hasOwn(added, path) ? [] : (selector ? select(record, selector) : record).toArray();
  for (const node of found as AnyNode[]) {
    const element = page(node);
    if (!attribute) element.text(replaced(canonicalText(element.text())));
    else if (replace) element.attr(attribute, replaced(element.attr(attribute)?.trim() ?? ''));
    else replaced(element.attr(attribute) ?? '') || element.removeAttr(attribute);
  }
  // Markup often has a value twice, as in a `mailto:` link.
  const withoutEchoes = (text: string) => [...echoes].reduce((rest, [old, shown]) => rest.replaceAll(old, shown), text);
  for (const { attribs } of page('*').toArray() as Element[]) {
    for (const [name, text] of Object.entries(attribs)) attribs[name] = withoutEchoes(text);
  }
  const result: Fields = { [HTML_RAW]: record.toString(), base };
  if (isFields(beside)) {
    const value = fieldOf(beside, path);
    result.beside = value === undefined ? beside : { ...beside, [path]: replace && replaceLeaves(value, replace) };
  }
  return { ...(replaceEchoes(redactData(added, path, replace), withoutEchoes) as Fields), ...result };
}

const replaceEchoes = (fields: Value, replace: (text: string) => string): Value =>
  Object.fromEntries(
    Object.entries(fields as Fields).map(([name, item]) => [name, typeof item === 'string' ? replace(item) : item]),
  );

export const redactRaw = (raw: Value, path: string, replace: Replace): Value =>
  isFields(raw) && typeof raw[HTML_RAW] === 'string'
    ? redactMarkup(raw, path, replace)
    : redactData(raw, path, replace);
