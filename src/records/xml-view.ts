import { XML_TEXT } from './path.js';
import { type Fields, fieldOf, isFields, setField, type Value } from './value.js';

/*
 * An element is parsed and stored with its names as written. Paths and hashes see a view of it, in which a name has
 * its prefix only where that is needed, and an element that holds nothing but markup has a text.
 */

/** Where an element keeps the text of its markup, since the order of its children is not kept. */
export const XML_MARKUP = '#markup';
/** Where a record keeps the prefixes that its document uses. */
export const XML_PREFIXES = '#prefixes';
/** Where a record keeps the values that `map` takes from outside it. */
export const XML_OUTSIDE = '#outside';

/** The elements of HTML, JATS and MathML that format a text and are unlikely names for data. */
const MARKUP = new Set(
  `i b u em strong sub sup inf span small big tt font cite abbr br p div italic bold underline sc scp monospace emphasis
  named-content styled-content ext-link inline-formula tex-math math mrow mi mn mo mtext msub msup`.split(/\s+/),
);

export const isChildName = (name: string): boolean => !name.startsWith('@') && !name.startsWith('#');

function localName(name: string): string {
  const colon = name.indexOf(':');
  return colon < 0 ? name : (name.startsWith('@') ? '@' : '') + name.slice(colon + 1);
}

function isMarkup(name: string, child: Value): boolean {
  if (localName(name) !== 'a') return MARKUP.has(localName(name));
  return [child].flat().every((link) => isFields(link) && '@href' in link);
}

export function holdsOnlyMarkup(element: Fields): boolean {
  const names = Object.keys(element).filter(isChildName);
  return names.length > 0 && names.every((name) => isMarkup(name, element[name] ?? ''));
}

/** An element's text, or undefined if its children are data and not markup. */
function textIn(element: Value): string | undefined {
  if (!isFields(element)) return String(element);
  if (XML_TEXT in element) return String(element[XML_TEXT]);
  const children = Object.entries(element).filter(([name]) => isChildName(name));
  if (children.length === 0) return '';
  if (!holdsOnlyMarkup(element)) return undefined;
  const texts = children.flatMap(([, child]) => [child].flat().map(textIn));
  if (texts.includes(undefined)) return undefined;
  const areParagraphs = children.every(([name]) => localName(name) === 'p');
  return areParagraphs ? texts.join('\n') : String(element[XML_MARKUP] ?? texts.join(' ')).trim();
}

/** Which names keep their prefix: those listed and those that would clash, or none at all. */
export type Kept = readonly string[] | 'none';

/**
 * Gives each name as the view shows it. Of names that differ only in prefix, the unprefixed or else the alphabetically
 * first gets the bare name.
 */
function nameIn(names: readonly string[], kept: Kept): (name: string) => string {
  if (kept === 'none' || !names.some((name) => name.includes(':'))) return localName;
  if (new Set(names.map(localName)).size === names.length)
    return (name) => (kept.includes(name) ? name : localName(name));
  const owners = new Map<string, string>();
  for (const name of names.toSorted()) {
    if (!name.includes(':') || !owners.has(localName(name))) owners.set(localName(name), name);
  }
  return (name) => (owners.get(localName(name)) === name && !kept.includes(name) ? localName(name) : name);
}

/** Builds the view of an element. `originals` receives the element that each object of the view was made from. */
export function viewOf(top: Value, kept: Kept, originals?: WeakMap<Fields, Fields>): Value {
  function view(element: Value): Value {
    if (Array.isArray(element)) return element.map(view);
    if (!isFields(element)) return element;
    const names = Object.keys(element).filter(
      (name) => name !== XML_MARKUP && name !== XML_PREFIXES && name !== XML_OUTSIDE,
    );
    const nameOf = nameIn(names, kept);
    const fields: Fields = {};
    for (const name of names) {
      const child = view(element[name] ?? '');
      const shown = nameOf(name);
      const earlier = fieldOf(fields, shown);
      setField(fields, shown, earlier === undefined ? child : [earlier, child].flat());
    }
    const text = element !== top && !(XML_TEXT in element) && holdsOnlyMarkup(element) && textIn(element);
    if (text) fields[XML_TEXT] = text;
    originals?.set(fields, element);
    return fields;
  }
  return view(top);
}
