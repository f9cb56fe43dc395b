import type { Entry } from './entry.js';
import { valueAt, XML_TEXT } from './path.js';
import { type Fields, fieldOf, isFields, setField, type Value } from './value.js';
import { isChildName, type Kept, viewOf, XML_OUTSIDE, XML_PREFIXES } from './xml-view.js';

export const XML_RAW = '#xml';

/** A name with a prefix in a path. What follows the `=` of a filter is a value, and no name. */
const PREFIXED = /=[^\]]*|(?<=^|[.[])(@?)([\w-]+):([^.[\]=\s]*)/g;

const isNothing = (found: Value | undefined) => found === undefined || (Array.isArray(found) && found.length === 0);

/** The text of an element that has text or only attributes. Any other element is returned as it is. */
function contentOf(element: Value): Value {
  if (Array.isArray(element)) return element.map(contentOf);
  if (!isFields(element)) return element;
  return element[XML_TEXT] ?? (Object.keys(element).some(isChildName) ? element : '');
}

/** An element: its text, or an object of `@attributes`, children and `#text`. Children of one name form a list. */
export class XmlEntry implements Entry {
  private readonly views = new Map<string, Value>();

  /** `originals` receives the parsed element behind each object that a path finds. */
  constructor(
    private readonly element: Value,
    private readonly originals?: WeakMap<Fields, Fields>,
  ) {}

  /** The element under the names that paths use. */
  tree(kept: Kept = []): Value {
    const key = kept === 'none' ? kept : kept.join(' ');
    const view = this.views.get(key) ?? viewOf(this.element, kept, this.originals);
    this.views.set(key, view);
    return view;
  }

  /**
   * What `read` finds at a path. A prefix counts if the document uses it. A name without one means the element that
   * has none, and failing that one with any prefix.
   */
  find<T extends Value>(path: string, read: (tree: Value, path: string) => T | undefined): T | undefined {
    const prefixes = isFields(this.element) ? this.element[XML_PREFIXES] : undefined;
    const kept: string[] = [];
    const spelled = path.replace(PREFIXED, (whole, at: string, prefix: string | undefined, name: string) => {
      if (prefix === undefined) return whole;
      if (!Array.isArray(prefixes) || !prefixes.includes(prefix)) return at + name;
      kept.push(whole);
      return whole;
    });
    const found = read(this.tree(kept), spelled);
    return isNothing(found) && prefixes && kept.length === 0 ? read(this.tree('none'), spelled) : found;
  }

  at(path: string): Value | undefined {
    const outside = isFields(this.element) ? this.element[XML_OUTSIDE] : undefined;
    if (isFields(outside) && Object.hasOwn(outside, path)) return fieldOf(outside, path);
    const found = this.find(path, valueAt);
    return found === undefined ? undefined : contentOf(found);
  }

  fields(): Fields {
    const element = this.tree();
    if (!isFields(element)) return { value: element };
    const fields: Fields = {};
    for (const [name, child] of Object.entries(element)) {
      const content = Array.isArray(child) ? child : contentOf(child);
      setField(fields, name, content);
      if (content === child || !isFields(child)) continue;
      // Keeps the attributes of <price currency="EUR">5</price> as fields such as `price.@currency`.
      for (const [part, value] of Object.entries(child)) if (part !== XML_TEXT) fields[`${name}.${part}`] = value;
    }
    return fields;
  }

  raw(): Value {
    return { [XML_RAW]: this.element };
  }
}
