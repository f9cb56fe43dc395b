const SPACE = 0x20;
const TILDE = 0x7e;

/** Printable ASCII with single spaces inside: most values, and canonical as they are. */
export function isCanonicalAscii(text: string): boolean {
  // On short texts, a loop takes a third less time than a pattern.
  let before = SPACE;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < SPACE || code > TILDE || (code === SPACE && before === SPACE)) return false;
    before = code;
  }
  return before !== SPACE || text === '';
}

/** Trimmed, NFC, with each run of white space as one space. */
export const canonicalText = (text: string): string =>
  isCanonicalAscii(text) ? text : text.normalize('NFC').replace(/\s+/g, ' ').trim();

/** Postgres takes neither NUL nor half a surrogate pair. */
export const storableText = (text: string): string =>
  (text.includes('\0') ? text.replaceAll('\0', '\ufffd') : text).toWellFormed();

/** A source's text as part of a one-line message. Redact it first, since half a secret is not recognised. */
export function excerpt(text: string, length = 120): string {
  const line = text
    .slice(0, length * 20)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .trim();
  return storableText(line.length > length ? `${line.slice(0, length)}…` : line);
}
