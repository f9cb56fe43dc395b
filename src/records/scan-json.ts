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
const OPEN_LIST = code('[');
const COMMA = code(',');
const CLOSE = code('}');
/** A double keeps any decimal of this many digits. */
const SAFE_LENGTH = 15;
const NUMBER = /[\d.]+(?:e[+-]?\d+)?/iy;

// These patterns match JSON that `JSON.stringify` would write identically, so its text can be stored as it is.
const LETTERS = String.raw`[^"\\\ud800-\udfff]*`;
const PLAIN_STRING = String.raw`"${LETTERS}(?:\\["\\bfnrt]${LETTERS}){0,99}"`;
const PLAIN_NUMBER = String.raw`-?[1-9]\d{0,14}|0|-?(?=[\d.]{3,15}[,}])(?!0\.0{6})\d+\.\d*[1-9]`;
const PLAIN_MEMBER = `${PLAIN_STRING}:(?:${PLAIN_STRING}|${PLAIN_NUMBER}|true|false|null)`;
const PLAIN_OBJECT = new RegExp(String.raw`\{${PLAIN_MEMBER}(?:,${PLAIN_MEMBER}){0,499}\}`, 'y');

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

function plainObjectAt(text: string, start: number): string | undefined {
  PLAIN_OBJECT.lastIndex = start;
  return PLAIN_OBJECT.test(text) ? text.slice(start, PLAIN_OBJECT.lastIndex) : undefined;
}

/**
 * Checks the nesting, looks for numbers that a double would round, and collects `itemTexts`. It builds no values, so a
 * text that is nested too deep is refused before it takes memory.
 */
export function scanJson(text: string, deepest: number) {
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
        // Skips to the object's closing brace.
        if (plain) at += plain.length - 2;
      }
    } else if ((next | FOLD) === CLOSE && --depth < listDepth) listDepth = Infinity;
  }
  return { needsExactParser, itemTexts };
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
