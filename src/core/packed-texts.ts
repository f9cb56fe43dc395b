// Several texts in one string. The garbage collector copies every object of a row that waits for its commit, and this
// leaves it one in place of a list and its items.

/** The texts must be ones that Postgres accepts, so that none has a NUL or half a surrogate pair. */
export type PackedTexts = string & { readonly isPacked: true };

const SEPARATOR = '\0';
/** Stands for the empty text, since an empty place means null. */
const EMPTY = '\ud800';

/** There must be at least one text or null. */
export const packTexts = (texts: readonly (string | null)[]) =>
  (texts.includes('') ? texts.map((text) => (text === '' ? EMPTY : text)) : texts).join(SEPARATOR) as PackedTexts;

export const unpackTexts = (packed: PackedTexts): (string | null)[] =>
  packed.split(SEPARATOR).map((text) => (text === EMPTY ? '' : text || null));
