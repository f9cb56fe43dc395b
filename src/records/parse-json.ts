import { parse as parseLosslessly } from 'lossless-json';
import { digitsOf } from './decimal.js';
import { DEEPEST_NESTING, tooDeep } from './nesting.js';
import { ExactNumber, type Value } from './value.js';

const code = (character: string) => character.charCodeAt(0);
const QUOTE = code('"');
const BACKSLASH = code('\\');
const ZERO = code('0');
const NINE = code('9');
const POINT = code('.');
/** Makes a capital small, and a square bracket curly. */
const FOLD = 0x20;
const EXPONENT = code('e');
const OPEN = code('{');
const OPEN_LIST = code('[');
const CLOSE = code('}');
/** A double keeps any decimal of this many digits. */
const SAFE_LENGTH = 15;
const NUMBER = /[\d.]+(?:e[+-]?\d+)?/iy;

// The spellings that `JSON.stringify` would give back as they are.
const LETTERS = String.raw`[^"\\\ud800-\udfff]*`;
const PLAIN_STRING = String.raw`"${LETTERS}(?:\\["\\bfnrt]${LETTERS}){0,99}"`;
const PLAIN_NUMBER = String.raw`-?[1-9]\d{0,14}|0|-?(?=[\d.]{3,15}[,}])(?!0\.0{6})\d+\.\d*[1-9]`;
const PLAIN_MEMBER = `${PLAIN_STRING}:(?:${PLAIN_STRING}|${PLAIN_NUMBER}|true|false|null)`;
const PLAIN_OBJECT = new RegExp(String.raw`\{${PLAIN_MEMBER}(?:,${PLAIN_MEMBER}){0,499}\}`, 'y');

export interface ParsedJson {
  readonly value: Value;
  /** For each object in the outermost lists, its own text if it is flat and plainly spelled. */
  readonly itemTexts: readonly (string | undefined)[];
}

function fitsDouble(text: string): boolean {
  const number = Number(text);
  return String(number) === text || (Number.isFinite(number) && digitsOf(number) === digitsOf(text));
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

function plainObjectAt(text: string, start: number): string | undefined {
  PLAIN_OBJECT.lastIndex = start;
  return PLAIN_OBJECT.test(text) ? text.slice(start, PLAIN_OBJECT.lastIndex) : undefined;
}

/** One pass that builds no value, so a text that is nested too deep is refused before it takes any memory. */
function survey(text: string, deepest: number) {
  const itemTexts: (string | undefined)[] = [];
  let needsExactParser = false;
  let depth = 0;
  let listDepth = Infinity;
  for (let at = 0; at < text.length; at++) {
    let next = text.charCodeAt(at);
    if (next === QUOTE) {
      at = endOfString(text, at);
    } else if (next >= ZERO && next <= NINE) {
      const start = at;
      do next = text.charCodeAt(++at);
      while ((next >= ZERO && next <= NINE) || next === POINT);
      if (!needsExactParser && (at - start > SAFE_LENGTH || (next | FOLD) === EXPONENT)) {
        NUMBER.lastIndex = start;
        needsExactParser = !fitsDouble(NUMBER.exec(text)?.[0] ?? '');
      }
      at--;
    } else if ((next | FOLD) === OPEN) {
      if (++depth > deepest) throw tooDeep();
      if (next === OPEN_LIST) listDepth = Math.min(listDepth, depth);
      else if (depth === listDepth + 1) {
        const plain = plainObjectAt(text, at);
        itemTexts.push(plain);
        // On to its closing brace.
        if (plain) at += plain.length - 2;
      }
    } else if ((next | FOLD) === CLOSE && --depth < listDepth) listDepth = Infinity;
  }
  return { needsExactParser, itemTexts };
}

const parseExactly = (text: string) =>
  parseLosslessly(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Value;

/** Only a text with a number that a double would round pays for the slower parser. */
export function parseJsonWithTexts(text: string, deepest = DEEPEST_NESTING): ParsedJson {
  const { needsExactParser, itemTexts } = survey(text, deepest);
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
