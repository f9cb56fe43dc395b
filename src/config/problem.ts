import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { whereKeyGoes } from './key-levels.js';

export type KeyPath = readonly PropertyKey[];

/** Something wrong at a place in the config. The loader adds the file and the line. */
export class ConfigProblem extends Error {
  constructor(
    readonly place: KeyPath,
    message: string,
  ) {
    super(message);
  }
}

export const formatKeyPath = (place: KeyPath): string =>
  place.map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${String(step)}`)).join('');

export function didYouMean(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const lower = known.map((each) => each.toLowerCase());
  const longer = lower.find((each) => each.startsWith(`${word.toLowerCase()}_`));
  const nearest = known[lower.indexOf(longer ?? closest(word.toLowerCase(), lower))] ?? '';
  const isNear = longer || distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 2);
  return isNear ? ` Did you mean \`${nearest}\`?` : ` The nearest is \`${nearest}\`, of: ${known.join(', ')}`;
}

function unknownKey(key: string, known: readonly string[]): string {
  const level = known.some((name) => name.startsWith(`${key}_`)) ? '' : whereKeyGoes(key);
  return level
    ? `\`${key}\` is at the wrong level. It goes ${level}.`
    : `unknown key \`${key}\`.${didYouMean(key, known)}`;
}

/** Replaces zod's default messages with ones in the config's terms. */
export const issueMessage: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.ZodObject).shape);
    return issue.keys.map((key) => unknownKey(key, known)).join(' ');
  }
  if (issue.code === 'invalid_union') return issue.errors[0]?.[0]?.message;
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.expected === 'array' && issue.path?.at(-1) === 'sources')
    return 'expected a list. Start each source with a dash, as in `- name: archive`';
  const expected = { string: 'text', array: 'a list', object: 'keys and values', record: 'keys and values' }[
    issue.expected as string
  ];
  return `expected ${expected ?? issue.expected}`;
};

/** Converts zod's issues to problems. For a union, it reports those of the form that the user most likely meant. */
export function problemsOf(issues: readonly z.core.$ZodIssue[], base: KeyPath = []): ConfigProblem[] {
  return issues.flatMap((issue) => {
    const place = [...base, ...issue.path];
    if (issue.code === 'unrecognized_keys')
      return [new ConfigProblem([...place, ...issue.keys.slice(0, 1)], issue.message)];
    if (issue.input === undefined) return [new ConfigProblem(place, 'is missing. Add it')];
    if (issue.code !== 'invalid_union') return [new ConfigProblem(place, issue.message)];
    const isOtherForm = (inner: z.core.$ZodIssue): boolean =>
      inner.path.length === 0 &&
      (inner.code === 'invalid_type' ||
        (inner.code === 'invalid_value' && typeof issue.input !== 'string') ||
        (inner.code === 'invalid_union' && inner.errors.every((form) => form.some(isOtherForm))));
    const [meant] = issue.errors.filter((form) => !form.some(isOtherForm)).sort((a, b) => a.length - b.length);

    return meant ? problemsOf(meant, place) : [new ConfigProblem(place, issue.message)];
  });
}
