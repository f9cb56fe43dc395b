import type { Entry } from './entry.js';
import { valueAt, XML_TEXT } from './path.js';
import { type Fields, isFields, setField, type Value } from './value.js';

export const XML_RAW = '#xml';

export const isChildName = (name: string): boolean => !name.startsWith('@') && name !== XML_TEXT;

export const withoutPrefixes = (path: string): string =>
  path.includes(':') ? path.replace(/(=[^\]]*)|(?<=^|[.@[])[\w-]+:/g, '$1') : path;

/** An element that holds text, or nothing but attributes, gives its text. */
function contentOf(element: Value): Value {
  if (Array.isArray(element)) return element.map(contentOf);
  if (!isFields(element)) return element;
  return element[XML_TEXT] ?? (Object.keys(element).some(isChildName) ? element : '');
}

/** An element: its text, or an object of `@attributes`, children and `#text`. Children of one name form a list. */
export class XmlEntry implements Entry {
  constructor(private readonly element: Value) {}

  at(path: string): Value | undefined {
    const found = valueAt(this.element, withoutPrefixes(path));
    return found === undefined ? undefined : contentOf(found);
  }

  fields(): Fields {
    if (!isFields(this.element)) return { value: this.element };
    const fields: Fields = {};
    for (const [name, child] of Object.entries(this.element)) {
      const content = Array.isArray(child) ? child : contentOf(child);
      setField(fields, name, content);
      if (content === child || !isFields(child)) continue;
      // The attributes of <price currency="EUR">5</price> would be lost with the element around the text.
      for (const [part, value] of Object.entries(child)) if (part !== XML_TEXT) fields[`${name}.${part}`] = value;
    }
    return fields;
  }

  raw(): Value {
    return { [XML_RAW]: this.element };
  }
}
