import { SaxesParser } from 'saxes';
import { DEEPEST_NESTING, tooDeep } from '../records/nesting.js';
import { itemsAt, XML_TEXT } from '../records/path.js';
import { type Fields, fieldOf, isFields, setField, type Value } from '../records/value.js';
import { isChildName, withoutPrefixes, XmlEntry } from '../records/xml-entry.js';
import { type DecodeContext, type Document, noAnswer, type Quote } from './document.js';

/** Faults that cost no data: an entity of the document's own stays as it is written, and so does a control character. */
const HARMLESS = /undefined entity|disallowed character\.|malformed character entity/;

interface OpenElement {
  readonly fields: Fields;
  /** Where its text begins among all pieces of text. */
  readonly start: number;
  holdsText: boolean;
}

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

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
  const parser = new SaxesParser();
  parser.on('error', ({ message }) => {
    if (!HARMLESS.test(message)) throw noAnswer(`the answer is not XML, or is cut off, at ${quote(message)}`);
  });
  parser.on('text', onText);
  parser.on('cdata', onText);
  parser.on('opentag', ({ attributes }) => {
    if (open.length >= DEEPEST_NESTING) throw tooDeep();
    const fields: Fields = {};
    for (const [name, value] of Object.entries(attributes)) {
      if (name !== 'xmlns' && !name.startsWith('xmlns:')) add(fields, `@${localName(name)}`, value);
    }
    open.push({ fields, start: pieces.length, holdsText: false });
  });
  parser.on('closetag', ({ name }) => {
    const element = open.pop();
    if (!element) return;
    const content = element.holdsText ? pieces.slice(element.start).join('').trim() : '';
    const isPlain = Object.keys(element.fields).length === 0;
    if (content && !isPlain) element.fields[XML_TEXT] = content;
    add(open.at(-1)?.fields ?? root, localName(name), isPlain ? content : element.fields);
  });
  parser.write(text.trimStart()).close();
  return root;
}

const childNames = (element: Value) => (isFields(element) ? Object.keys(element).filter(isChildName) : []);
const isHollow = (element: Value) =>
  isFields(element) ? Object.keys(element).every((name) => name.startsWith('@')) : element === '';

function elementsAt(root: Fields, path: string | undefined): Value[] | undefined {
  if (path === undefined) {
    const [top = ''] = Object.values(root);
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

export function decodeXml(text: string, { quote }: DecodeContext): Document {
  const root = parseXml(text, quote);
  const whole = new XmlEntry(root);
  return {
    format: 'xml',
    text,
    at: (path) => whole.at(path),
    elementAt: (path) => itemsAt(root, withoutPrefixes(path))?.[0],
    records: (path) =>
      elementsAt(root, path && withoutPrefixes(path))
        ?.filter((element) => element !== '')
        .map((element) => new XmlEntry(element)),
  };
}
