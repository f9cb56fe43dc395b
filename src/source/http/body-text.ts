import type { CheerioAPI } from 'cheerio';
import type { AnyNode } from 'domhandler';
import { loadCheerio } from '../../records/html-entry.js';
import { excerpt } from '../../records/text.js';
import type { HttpAnswer } from './client.js';

/** How much of a server's or library's text a failure quotes. */
export const QUOTED_LENGTH = 160;
const UNSEEN = ['script', 'style', 'svg'];
const BYTES_READ = 64 * 1024;

export const startOf = ({ body }: HttpAnswer): string => body.toString('utf8', 0, BYTES_READ);

export const parseMarkup = (markup: string): CheerioAPI => loadCheerio().load(markup, { xml: { xmlMode: false } });

/** Roughly what a reader would see of a page. */
export function visibleText(page: CheerioAPI): string {
  const texts: string[] = [];
  // A loop and not recursion, as markup may nest deeper than the stack.
  const pending: AnyNode[] = page.root().toArray();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type === 'text') texts.push(node.data);
    if ('name' in node && UNSEEN.includes(node.name)) continue;
    if ('children' in node) pending.push(...[...node.children].reverse());
  }
  return texts.join(' ').replace(/\s+/g, ' ').trim();
}

/** What an error's body says, or nothing where it is not text. */
export function excerptOf(answer: HttpAnswer, redact: (text: string) => string): string {
  const whole = redact(startOf(answer));
  // The last bytes read may be the first half of a secret.
  const text = answer.body.length > BYTES_READ ? whole.slice(0, whole.length / 2) : whole;
  if (/\uFFFD.?\uFFFD|\0.?\0/s.test(text.slice(0, 200))) return '';
  return excerpt(text.trimStart().startsWith('<') ? redact(visibleText(parseMarkup(text))) : text, QUOTED_LENGTH);
}
