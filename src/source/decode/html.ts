import { isTag } from 'domhandler';
import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { HtmlEntry, loadCheerio, select } from '../../records/html-entry.js';
import { DEEPEST_NESTING, tooDeep } from '../../records/nesting.js';
import { createRowFiller, isRow } from '../../records/table-grid.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer } from './document.js';
import { leftOpenIn } from './html-swallowed.js';

/** A comment that is put after the page. The parser sees it unless a quote, comment or script is still open. */
const END = 'end of the answer';

/** End tags are optional, so only a page that stops in the middle of a tag or a text is known to be cut. */
const isCutOff = (text: string) =>
  /<html/i.test(text) && !/<\/(?:html|body)/i.test(text) && !text.trimEnd().endsWith('>');

function parseHtml(text: string) {
  let depth = 0;
  let reachedEnd = false;
  const treeAdapter = {
    ...adapter,
    createCommentNode(data: string) {
      reachedEnd ||= data === END;
      return adapter.createCommentNode(data);
    },
    onItemPush() {
      if (++depth > DEEPEST_NESTING) throw tooDeep();
    },
    onItemPop() {
      depth--;
    },
  };
  const $ = loadCheerio().load(`${text}<!--${END}-->`, { treeAdapter });
  return { $, reachedEnd };
}

export function decodeHtml(text: string, { url, redact = (path) => path }: DecodeContext): Document {
  if (isCutOff(text)) throw noAnswer('the HTML page is cut off');
  const { $, reachedEnd } = parseHtml(text);
  const root = $.root();
  const declared = select(root, 'base[href]').attr('href') ?? '';
  const base = new URL(URL.canParse(declared, url) ? declared : '', url);
  const page = new HtmlEntry(root, { real: base.href, shown: base.href });
  // A record keeps its base, so that must hold no secret, and must not differ from page to page or window to window.
  const recordBase = { real: base.origin + base.pathname, shown: base.origin + redact(base.pathname) };
  /** Whether the text has tags like a record's that the parser never saw as tags. */
  const hidesTags = (name: string) =>
    text
      .toLowerCase()
      .split(/<(?=[a-z])/)
      .filter((tag) => /^[^\s/>]+/.exec(tag)?.[0] === name).length >
    root.find('*').filter((_, element) => element.name === name).length;
  return {
    format: 'html',
    text,
    at: (path) => page.at(path),
    records(selector) {
      if (selector === undefined) return undefined;
      const elements = select(root, selector);
      const nodes = elements.toArray().filter(isTag);
      const last = nodes.at(-1);
      if (!reachedEnd && (!last || hidesTags(last.name))) {
        throw noAnswer('the HTML page is cut off, or has a quote, comment or script that is not closed');
      }
      const fill = createRowFiller();
      return nodes.map((node, index) => {
        const open = leftOpenIn(node);
        if (open)
          throw noAnswer(`record ${index + 1} of the HTML page has ${open} that is not closed and hides the next`);
        const filled = isRow(node) && fill(node);
        return new HtmlEntry(filled ? $(filled) : elements.eq(index), recordBase, {}, elements.eq(index));
      });
    },
  };
}

export const html: BodyFormat = {
  label: /html?(?:\+xml)?$/,
  decode: decodeHtml,
  isOftenMislabelled: true,
  // Further on, a <meta charset> may be part of a record.
  declarationBytes: () => 16_384,
  isWebPage: true,
};
