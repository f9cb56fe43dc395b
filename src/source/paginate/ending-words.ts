import { hashText } from '../../records/identity.js';

const MARKUP = /<(script|style)\b.*?(?:<\/\1|$)|<[^<>]*>/gis;
const MOST_WORDS = 64;

/** Words with a digit are left out, as they are mostly page numbers, times and tokens. */
const wordsOf = (text: string) =>
  new Set(
    (
      text
        .replace(MARKUP, ' ')
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu) ?? []
    ).filter((word) => !/\p{N}/u.test(word)),
  );

/**
 * What an empty page says, as hashes of its words. Those of the page before are left out, so that the site's menus do
 * not make all its pages alike.
 */
export function endingWords(text: string, textBefore: string): string[] {
  const common = wordsOf(textBefore);
  const own = [...wordsOf(text)].filter((word) => !common.has(word));
  return own
    .map((word) => hashText(word).slice(0, 6))
    .sort()
    .slice(0, MOST_WORDS);
}
