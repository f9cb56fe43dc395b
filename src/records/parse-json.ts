import { parse as parseLosslessly } from 'lossless-json';
import { DEEPEST_NESTING } from './nesting.js';
import { endOfString, fitsDouble, scanJson } from './scan-json.js';
import { ExactNumber, type Value } from './value.js';

export interface ParsedJson {
  readonly value: Value;
  /** The source text of each object in the outermost lists, if it is flat and can be stored as it is. */
  readonly itemTexts: readonly (string | undefined)[];
}

const parseExactly = (text: string) =>
  parseLosslessly(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Value;

/** Parses JSON without rounding numbers. The slower exact parser runs only if a number needs it. */
export function parseJsonWithTexts(text: string, deepest = DEEPEST_NESTING): ParsedJson {
  const { needsExactParser, itemTexts } = scanJson(text, deepest);
  return { value: needsExactParser ? parseExactly(text) : (JSON.parse(text) as Value), itemTexts };
}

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

/** As `JSON.parse`, but no number is rounded. */
export const parseJson = (text: string, deepest?: number): Value => parseJsonWithTexts(text, deepest).value;
