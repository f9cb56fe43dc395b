import type { HttpAnswer } from './client.js';

const LONGEST = 160;
const BYTES_READ = 64 * 1024;

/** Short, and safe to print. Secrets must be out of `text` already, as half of one would no longer be found. */
export function oneLine(text: string): string {
  const characters = [...text.replace(/[\p{C}\s]+/gu, ' ').trim()];
  return characters.length > LONGEST ? `${characters.slice(0, LONGEST).join('')}…` : characters.join('');
}

export const startOf = ({ body }: HttpAnswer): string => body.toString('utf8', 0, BYTES_READ);

/** Roughly what a reader would see of a page. */
export const visibleText = (markup: string): string =>
  markup
    .replace(/<(script|style|svg)\b[\s\S]*?(<\/\1>|$)|<!--[\s\S]*?(-->|$)/gi, ' ')
    .replace(/<[^<>]*>/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();

/** What an error's body says, or nothing where it is not text. */
export function excerptOf(answer: HttpAnswer, redact: (text: string) => string): string {
  const whole = redact(startOf(answer));
  // The last bytes read may be the first half of a secret.
  const text = answer.body.length > BYTES_READ ? whole.slice(0, whole.length / 2) : whole;
  if (/\uFFFD.?\uFFFD|\0.?\0/s.test(text.slice(0, 200))) return '';
  return oneLine(text.trimStart().startsWith('<') ? redact(visibleText(text)) : text);
}
