import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { HtmlEntry, loadCheerio, select } from '../records/html-entry.js';
import { DEEPEST_NESTING, tooDeep } from '../records/nesting.js';
import { type DecodeContext, type Document, noAnswer } from './document.js';

/** End tags are optional, so only a page that stops in the middle of a tag or a text is known to be cut. */
const isCutOff = (text: string) =>
  /<html/i.test(text) && !/<\/(?:html|body)/i.test(text) && !text.trimEnd().endsWith('>');

function parseHtml(text: string) {
  let depth = 0;
  const treeAdapter = {
    ...adapter,
    onItemPush() {
      if (++depth > DEEPEST_NESTING) throw tooDeep();
    },
    onItemPop() {
      depth--;
    },
  };
  return loadCheerio().load(text, { treeAdapter }).root();
}

export function decodeHtml(text: string, { url, redact = (path) => path }: DecodeContext): Document {
  if (isCutOff(text)) throw noAnswer('the HTML page is cut off');
  const root = parseHtml(text);
  const declared = select(root, 'base[href]').attr('href') ?? '';
  const base = new URL(URL.canParse(declared, url) ? declared : '', url);
  const page = new HtmlEntry(root, { real: base.href, shown: base.href });
  // A record keeps its base, so that must hold no secret, and must not differ from page to page or window to window.
  const recordBase = { real: base.origin + base.pathname, shown: base.origin + redact(base.pathname) };
  return {
    format: 'html',
    text,
    at: (path) => page.at(path),
    records(selector) {
      if (selector === undefined) return undefined;
      const elements = select(root, selector);
      return Array.from(elements, (_, index) => new HtmlEntry(elements.eq(index), recordBase));
    },
  };
}
