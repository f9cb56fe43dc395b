import { randomUUID } from 'node:crypto';

/** Control characters but the line feed, and the marks that turn text around. */
const STEERS_TERMINAL = /[^\P{Cc}\n]|[\u202a-\u202e\u2066-\u2069\u2028\u2029]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Shows the characters that a terminal would obey. */
export const harmless = (text: string): string => text.replaceAll('\t', ' ').replace(STEERS_TERMINAL, escaped);

/** The same JSON value, with those characters as escapes. */
export const harmlessJson = (json: string): string => json.replace(STEERS_TERMINAL, escaped);

/** For text from a source that must not pass for a line of ours. */
export const oneLine = (text: string): string => harmless(text.replace(/\s*[\r\n]\s*/g, ' '));

const COLOURS = { good: 32, bad: 31, warn: 33, strong: 1, faint: 2 };

export type Paint = Readonly<Record<keyof typeof COLOURS, (text: string) => string>>;

/** Colours travel as marks that no source can guess, and `apply` makes them codes once the text is harmless. */
export function createPaint(enabled: boolean): Paint & { apply(text: string): string } {
  const mark = randomUUID();
  const painter = (code: number) => (text: string) => (enabled ? `${mark}${code}m${text}${mark}0m` : text);
  return {
    good: painter(COLOURS.good),
    bad: painter(COLOURS.bad),
    warn: painter(COLOURS.warn),
    strong: painter(COLOURS.strong),
    faint: painter(COLOURS.faint),
    apply: (text) => text.replaceAll(mark, '\u001b['),
  };
}
