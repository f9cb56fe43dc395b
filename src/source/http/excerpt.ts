import { createRequire } from 'node:module';
import type { CheerioAPI } from 'cheerio';
import type { AnyNode } from 'domhandler';
import type { HttpAnswer } from './client.js';

const LONGEST = 160;
const UNSEEN = ['script', 'style', 'svg'];
const BYTES_READ = 64 * 1024;

/** Short, and safe to print. Secrets must be out of `text` already, as half of one would no longer be found. */
export function oneLine(text: string): string {
  const characters = [...text.replace(/[\p{C}\s]+/gu, ' ').trim()];
  return characters.length > LONGEST ? `${characters.slice(0, LONGEST).join('')}…` : characters.join('');
}

export const startOf = ({ body }: HttpAnswer): string => body.toString('utf8', 0, BYTES_READ);

/** cheerio is loaded on first use, as a source that answers in JSON or CSV seldom needs it. */
export const parseMarkup = (markup: string): CheerioAPI =>
  createRequire(import.meta.url)('cheerio').load(markup, { xml: { xmlMode: false } });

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
  return oneLine(text.trimStart().startsWith('<') ? redact(visibleText(parseMarkup(text))) : text);
}
