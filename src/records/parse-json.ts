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
const CLOSE = code('}');
/** A double keeps any decimal of this many digits. */
const SAFE_LENGTH = 15;
const NUMBER = /[\d.]+(?:e[+-]?\d+)?/iy;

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

/** One pass that builds nothing, so a text that is nested too deep is refused before it takes any memory. */
function survey(text: string, deepest: number): { needsExactParser: boolean } {
  let needsExactParser = false;
  let depth = 0;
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
    } else if ((next | FOLD) === CLOSE) depth--;
  }
  return { needsExactParser };
}

/** As `JSON.parse`, but no number is rounded. Only a text that holds such a number pays for the slower parser. */
export function parseJson(text: string, deepest = DEEPEST_NESTING): Value {
  if (!survey(text, deepest).needsExactParser) return JSON.parse(text) as Value;
  return parseLosslessly(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Value;
}
