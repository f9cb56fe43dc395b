const SPACE = 0x20;
const TILDE = 0x7e;

/** Whether a text is printable ASCII with single spaces inside. Most values are, and need no normalising. */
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

/** Replaces NUL and lone surrogates with U+FFFD, because Postgres refuses them. */
export const storableText = (text: string): string =>
  (text.includes('\0') ? text.replaceAll('\0', '\ufffd') : text).toWellFormed();

/**
 * Shortens a source's text to one line for a message. Redact it first, since a secret that is cut in half is not
 * recognised.
 */
export function excerpt(text: string, length = 120): string {
  const line = text
    .slice(0, length * 20)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .trim();
  return storableText(line.length > length ? `${line.slice(0, length)}…` : line);
}
