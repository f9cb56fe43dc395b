import { parse as parseLosslessly } from 'lossless-json';
import { DEEPEST_NESTING } from './nesting.js';
import { endOfString, fitsDouble, hasInexactNumber } from './scan-json.js';
import { ExactNumber, type Value } from './value.js';

const parseExactly = (text: string) =>
  parseLosslessly(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Value;

/** As `JSON.parse`, but no number is rounded. The slower exact parser runs only if a number needs it. */
export const parseJson = (text: string, deepest = DEEPEST_NESTING): Value =>
  hasInexactNumber(text, deepest) ? parseExactly(text) : (JSON.parse(text) as Value);

/**
 * Rewrites the bare `NaN` and `Infinity` that Python and others write as valid JSON. `NaN` means a missing value and
 * becomes null. An infinity becomes a string.
 */
export function spellNonFinite(text: string): string {
  const token = /"|([:,[]\s*)([+-]?(?:NaN|Infinity))(?=\s*[,\]}])/g;
  let spelled = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [, before, word] = match;
    if (word) {
      spelled += text.slice(copied, match.index) + before + (word.endsWith('NaN') ? 'null' : `"${word}"`);
      copied = token.lastIndex;
    } else token.lastIndex = endOfString(text, match.index) + 1;
  }
  return spelled + text.slice(copied);
}
