import { SaxesParser } from 'saxes';
import { DEEPEST_NESTING, tooDeep } from '../../records/nesting.js';
import { itemsAt, XML_TEXT } from '../../records/path.js';
import { placesAt } from '../../records/places.js';
import { type Fields, fieldOf, isFields, setField, type Value } from '../../records/value.js';
import { XmlEntry } from '../../records/xml-entry.js';
import { holdsOnlyMarkup, isChildName, XML_MARKUP, XML_OUTSIDE, XML_PREFIXES } from '../../records/xml-view.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer, type Quote, type Tree } from './document.js';
import { expandEntities } from './xml-entities.js';

/** Faults that cost no data: an entity that is not declared stays as it is written, and so does a control character. */
const HARMLESS = /undefined entity|disallowed character\.|malformed character entity/;

/** The namespace of each prefix in scope. The default one is under the empty prefix. */
type Namespaces = ReadonlyMap<string, string>;

interface OpenElement {
  readonly name: string;
  readonly fields: Fields;
  readonly namespaces: Namespaces;
  /** Where its text begins among all pieces of text. */
  readonly start: number;
  holdsText: boolean;
}

const isDeclaration = (name: string) => name === 'xmlns' || name.startsWith('xmlns:');

function namespacesIn(attributes: Record<string, string>, outer: Namespaces): Namespaces {
  const declared = Object.entries(attributes).filter(([name]) => isDeclaration(name));
  if (declared.length === 0) return outer;
  return new Map([...outer, ...declared.map(([name, uri]) => [name.slice('xmlns:'.length), uri] as const)]);
}

/** Whether a text ends the open element and its parent without having started them. */
function endsOpenElements(text: string, open: readonly OpenElement[]): boolean {
  if (open.length < 2 || !text.includes('</')) return false;
  return open.slice(-2).every(({ name }) => {
    const end = text.indexOf(`</${name}>`);
    return end >= 0 && ![`<${name}>`, `<${name} `].some((start) => text.lastIndexOf(start, end) >= 0);
  });
}

function add(fields: Fields, name: string, value: Value): void {
  const earlier = fieldOf(fields, name);
  if (Array.isArray(earlier)) earlier.push(value);
  else setField(fields, name, earlier === undefined ? value : [earlier, value]);
}

function parseXml(text: string, quote: Quote): Fields {
  const root: Fields = {};
  const open: OpenElement[] = [];
  const pieces: string[] = [];
  const onText = (piece: string) => {
    const element = open.at(-1);
    if (element && piece.trim() !== '') element.holdsText = true;
    pieces.push(piece);
  };
  const prefixes = new Set<string>();
  // A prefix of the default namespace is dropped, since the name means the same without it.
  const isTelling = (prefix: string, namespaces: Namespaces) =>
    !namespaces.has(prefix) || namespaces.get(prefix) !== namespaces.get('');
  const nameOf = (name: string, namespaces: Namespaces) => {
    const colon = name.indexOf(':');
    if (colon < 0 || !isTelling(name.slice(0, colon), namespaces)) return name.slice(colon + 1);
    prefixes.add(name.slice(0, colon));
    return name;
  };
  // An element that is cut short is closed by the end tag of a later record, and the document is still well formed.
  const requireClosed = (what: string, content: string) => {
    if (!endsOpenElements(content, open)) return;
    throw noAnswer(`the XML has ${what} that is not closed and hides what follows: ${quote(content)}`);
  };
  const parser = new SaxesParser();
  parser.on('error', ({ message }) => {
    if (!HARMLESS.test(message)) throw noAnswer(`the answer is not XML, or is cut off, at ${quote(message)}`);
  });
  parser.on('text', onText);
  parser.on('cdata', (piece) => {
    requireClosed('a CDATA section', piece);
    onText(piece);
  });
  parser.on('comment', (comment) => requireClosed('a comment', comment));
  parser.on('processinginstruction', ({ body }) => requireClosed('a processing instruction', body));
  parser.on('opentag', ({ name, attributes }) => {
    if (open.length >= DEEPEST_NESTING) throw tooDeep();
    const namespaces = namespacesIn(attributes, open.at(-1)?.namespaces ?? new Map());
    const fields: Fields = {};
    for (const [key, value] of Object.entries(attributes)) {
      requireClosed('a quote', value);
      const prefix = key.slice('xmlns:'.length);
      if (!isDeclaration(key)) add(fields, `@${nameOf(key, namespaces)}`, value);
      else if (isTelling(prefix, namespaces) && prefix) prefixes.add(prefix);
    }
    open.push({ name, fields, namespaces, start: pieces.length, holdsText: false });
  });
  parser.on('closetag', ({ name }) => {
    const element = open.pop();
    if (!element) return;
    const content = element.holdsText ? pieces.slice(element.start).join('').trim() : '';
    const isPlain = Object.keys(element.fields).length === 0;
    if (content && !isPlain) element.fields[XML_TEXT] = content;
    else if (pieces.length - element.start > 1 && holdsOnlyMarkup(element.fields)) {
      element.fields[XML_MARKUP] = pieces.slice(element.start).join('');
    }
    add(open.at(-1)?.fields ?? root, nameOf(name, element.namespaces), isPlain ? content : element.fields);
  });
  parser.write(expandEntities(text.trimStart())).close();
  if (prefixes.size > 0) root[XML_PREFIXES] = [...prefixes].sort();
  return root;
}

const childNames = (element: Value) => (isFields(element) ? Object.keys(element).filter(isChildName) : []);
const isHollow = (element: Value) =>
  isFields(element) ? Object.keys(element).every((name) => name.startsWith('@')) : element === '';

function elementsAt(root: Value, path: string | undefined): Value[] | undefined {
  if (path === undefined) {
    const [top = ''] = isFields(root) ? Object.values(root) : [];
    const [name, ...others] = childNames(top);
    if (name === undefined) return isHollow(top) ? [] : undefined;
    return others.length === 0 ? itemsAt(top, name) : undefined;
  }
  const found = itemsAt(root, path);
  if (found) return found;
  // `<list/>` is how XML spells an empty list. A parent with other children may hold an error.
  const parents = path.includes('.') ? itemsAt(root, path.slice(0, path.lastIndexOf('.'))) : undefined;
  return parents?.every(isHollow) ? [] : undefined;
}

/** The path of the root's children. */
function defaultPath(root: Value): string {
  const [name = '', top = ''] = (isFields(root) && Object.entries(root)[0]) || [];
  return `${name}.${childNames(top)[0] ?? ''}`;
}

export function decodeXml(text: string, { quote }: DecodeContext): Document {
  const root = parseXml(text, quote);
  const originals = new WeakMap<Fields, Fields>();
  const whole = new XmlEntry(root, originals);
  const prefixes = root[XML_PREFIXES];
  const entryOf = (found: Value, outside: Fields = {}) => {
    const original = isFields(found) ? originals.get(found) : undefined;
    const element = original && prefixes ? { ...original, [XML_PREFIXES]: prefixes } : (original ?? found);
    if (Object.keys(outside).length === 0) return new XmlEntry(element);
    return new XmlEntry({ ...(isFields(element) ? element : { [XML_TEXT]: element }), [XML_OUTSIDE]: outside });
  };
  const at = (holder: Value, path: string) => entryOf(holder).at(path);
  function trees(path = defaultPath(whole.tree())): Tree[] | undefined {
    let tree: Tree | undefined;
    whole.find(path, (view, spelled) => {
      const top = (holder: Value, inner: string) => (holder === view ? whole.at(inner) : at(holder, inner));
      tree = { root: view, path: spelled, at: top, entryOf, emptyRecord: '', isRecordName: isChildName };
      return placesAt(view, spelled)?.map(({ value }) => value);
    });
    return tree && [tree];
  }
  return {
    format: 'xml',
    text,
    at: (path) => whole.at(path),
    elementAt: (path) => whole.find(path, itemsAt)?.[0],
    records: (path) =>
      (path === undefined ? elementsAt(whole.tree(), path) : whole.find(path, elementsAt))
        ?.filter((element) => element !== '')
        .map((element) => entryOf(element)),
    trees,
  };
}

export const xml: BodyFormat = {
  label: /xml$|rss$|atom$/,
  decode: decodeXml,
  isOftenMislabelled: true,
  declarationBytes: (bytes) => bytes.indexOf('>') + 1,
};
