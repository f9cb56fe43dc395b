// Finds positions in JSON text without building values.

import { digitsOf } from './decimal.js';
import { tooDeep } from './nesting.js';

const code = (character: string) => character.charCodeAt(0);
const QUOTE = code('"');
const BACKSLASH = code('\\');
const ZERO = code('0');
const NINE = code('9');
const POINT = code('.');
/** ORing a character code with this makes a letter lower case, and turns `[` and `]` into `{` and `}`. */
const FOLD = 0x20;
const EXPONENT = code('e');
const OPEN = code('{');
const COMMA = code(',');
const CLOSE = code('}');
/** A double keeps any decimal of this many digits. */
const SAFE_LENGTH = 15;
const NUMBER = /[\d.]+(?:e[+-]?\d+)?/iy;

/** Whether a double holds this JSON number without rounding it. */
export function fitsDouble(text: string): boolean {
  const number = Number(text);
  return String(number) === text || (Number.isFinite(number) && digitsOf(number) === digitsOf(text));
}

/** The index of the quote that closes the string at `start`. */
export function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/**
 * Whether the text has a number that a double would round. It builds no values, so a text that is nested too deep is
 * refused before it takes memory.
 */
export function hasInexactNumber(text: string, deepest: number): boolean {
  let isFound = false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    let next = text.charCodeAt(at);
    if (next === QUOTE) {
      at = endOfString(text, at);
    } else if (next >= ZERO && next <= NINE) {
      const start = at;
      do next = text.charCodeAt(++at);
      while ((next >= ZERO && next <= NINE) || next === POINT);
      if (!isFound && (at - start > SAFE_LENGTH || (next | FOLD) === EXPONENT)) {
        NUMBER.lastIndex = start;
        isFound = !fitsDouble(NUMBER.exec(text)?.[0] ?? '');
      }
      at--;
    } else if ((next | FOLD) === OPEN) {
      if (++depth > deepest) throw tooDeep();
    } else if ((next | FOLD) === CLOSE) depth--;
  }
  return isFound;
}

/** The index of the comma or bracket that follows the value at `start`. */
export function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const next = text.charCodeAt(at);
    if (next === QUOTE) at = endOfString(text, at);
    else if ((next | FOLD) === OPEN) depth++;
    else if ((next | FOLD) === CLOSE ? depth-- === 0 : next === COMMA && depth === 0) return at;
  }
  return text.length;
}
