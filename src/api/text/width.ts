import { createRequire } from 'node:module';

let measure: ((text: string) => number) | undefined;

/**
 * The columns that a text takes in a terminal. Only a text beyond ASCII loads string-width, which takes 30 ms.
 * It is the default export because the bundle also gives it to yargs in place of that package.
 */
export default function columnsOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  measure ??= (createRequire(import.meta.url)('string-width') as typeof import('string-width')).default;
  return measure(text);
}
