import { createRequire } from 'node:module';
import type { Cheerio } from 'cheerio';
import type { AnyNode } from 'domhandler';
import { messageOf } from '../core/errors.js';
import { Failure } from '../core/failure.js';
import type { Entry } from './entry.js';
import { ITSELF } from './path.js';
import { isRow, spreadColumns } from './table-grid.js';
import { canonicalText } from './text.js';
import { type Fields, fieldOf, isFields, type Value } from './value.js';

export const HTML_RAW = '#html';

const UNSEEN = new Set(['script', 'style', 'template', 'noscript']);
/** Matches selectors that find a table cell by its position. */
const BY_POSITION = /:nth-|:eq\(|(?:^|\s)t[dh]\s*\+/;
const BREAKS = /^(?:br|hr|p|div|li|dt|dd|tr|td|th|h[1-6]|section|article|header|footer|blockquote|title)$/;

/** Loads cheerio on first use, since only markup needs it. It uses `require` because rows are built synchronously. */
export const loadCheerio = () => createRequire(import.meta.url)('cheerio') as typeof import('cheerio');

function textIn(node: AnyNode): string {
  if (node.nodeType === 3) return node.data;
  if (!('children' in node)) return '';
  const text = node.children.map((child) => ('attribs' in child && UNSEEN.has(child.name) ? '' : textIn(child)));
  return 'attribs' in node && BREAKS.test(node.name) ? ` ${text.join('')} ` : text.join('');
}

export function splitHtmlPath(path: string): { selector: string; attribute: string | undefined } {
  const [, selector = path, attribute] = /^(.*)@([^\s@\]"')]+)$/s.exec(path) ?? [];
  return { selector: selector.trim() === ITSELF ? '' : selector.trim(), attribute: attribute?.toLowerCase() };
}

export function select(scope: Cheerio<AnyNode>, selector: string): Cheerio<AnyNode> {
  try {
    return scope.find(selector);
  } catch (error) {
    throw new Failure('failed', `"${selector}" is not a CSS selector (${messageOf(error).trim()})`);
  }
}

/** The base URL of links. `shown` has no secrets, and is the one stored unless a link needs `real`. */
interface Base {
  readonly real: string;
  readonly shown: string;
}

/** An element, or a whole page. */
export class HtmlEntry implements Entry {
  private needsRealBase = false;
  private columns: Cheerio<AnyNode> | undefined;

  constructor(
    private readonly element: Cheerio<AnyNode>,
    private readonly base: Base,
    /**
     * Values that selectors such as `+ tr .score` found outside the element. They are stored, since its markup lacks
     * them.
     */
    private readonly beside: Fields = {},
    /** The original element. It differs from `element` when that is a copy with `rowspan` cells filled in. */
    private readonly inPage = element,
  ) {}

  static fromRaw(raw: Fields): HtmlEntry {
    // Uses the lenient parser, because a browser's parser drops or moves a <tr> that stands outside a table.
    const fragment = loadCheerio().load(String(raw[HTML_RAW]), { xml: { xmlMode: false } }, false);
    const base = { real: String(raw.base), shown: String(raw.base) };
    return new HtmlEntry(fragment.root().children().first(), base, isFields(raw.beside) ? raw.beside : {});
  }

  at(path: string): Value | undefined {
    if (!/^\s*(?::scope\s*)?[+~]/.test(path))
      return this.read(path, BY_POSITION.test(path) ? this.byColumn() : this.element);
    const value = fieldOf(this.beside, path) ?? this.read(path, this.inPage);
    if (value !== undefined) this.beside[path] = value;
    return value;
  }

  fields(): Fields {
    return { text: this.read(ITSELF, this.element) ?? '' };
  }

  raw(): Value {
    const raw = { [HTML_RAW]: this.element.toString(), base: this.needsRealBase ? this.base.real : this.base.shown };
    return Object.keys(this.beside).length > 0 ? { ...raw, beside: this.beside } : raw;
  }

  /** A table's row with one cell for each column, so that a `colspan` shifts nothing. */
  private byColumn(): Cheerio<AnyNode> {
    if (!this.columns) {
      const node = this.element[0];
      const spread = isRow(node) && spreadColumns(node);
      this.columns = spread ? this.element.not('*').add(spread) : this.element;
    }
    return this.columns;
  }

  private read(path: string, scope: Cheerio<AnyNode>): string | undefined {
    const { selector, attribute } = splitHtmlPath(path);
    const node = (selector ? select(scope, selector) : scope)[0];
    if (!node) return undefined;
    if (!attribute) return canonicalText(textIn(node));
    const value = 'attribs' in node && Object.hasOwn(node.attribs, attribute) ? node.attribs[attribute] : undefined;
    return value?.trim() && (attribute === 'href' || attribute === 'src') ? this.resolve(value) : value;
  }

  private resolve(link: string): string {
    if (!URL.canParse(link, this.base.real)) return link;
    const { href } = new URL(link, this.base.real);
    this.needsRealBase ||= href !== new URL(link, this.base.shown).href;
    return href;
  }
}
