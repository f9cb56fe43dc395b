import { parse as parseLosslessly } from 'lossless-json';
import { DEEPEST_NESTING } from './nesting.js';
import { endOfString, fitsDouble, scanJson } from './scan-json.js';
import { ExactNumber, type Value } from './value.js';

export interface ParsedJson {
  readonly value: Value;
  /** For each object in the outermost lists, its own text if it is flat and plainly spelled. */
  readonly itemTexts: readonly (string | undefined)[];
}

const parseExactly = (text: string) =>
  parseLosslessly(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Value;

/** Only a text with a number that a double would round pays for the slower parser. */
export function parseJsonWithTexts(text: string, deepest = DEEPEST_NESTING): ParsedJson {
  const { needsExactParser, itemTexts } = scanJson(text, deepest);
  return { value: needsExactParser ? parseExactly(text) : (JSON.parse(text) as Value), itemTexts };
}

/**
 * Makes JSON of the bare words that Python and others write for numbers that JSON lacks. `NaN` stands for a missing
 * value and becomes null. An infinity is a value, and is kept as a text.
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
