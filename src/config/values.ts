import { IANAZone } from 'luxon';
import * as z from 'zod';
import { parseDuration } from '../core/duration.js';

/** Text. A number or boolean is accepted too, since YAML reads unquoted values as those. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);

export const text = z.string().min(1, 'cannot be empty');

/** A whole number. It may be written as text, since `${NAME}` expands to text. */
export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  z
    .union([z.number(), z.string().regex(/^-?\d+$/, 'expected a whole number')], 'expected a whole number')
    .transform(Number)
    .pipe(
      z.int('expected a whole number').min(least, `must be at least ${least}`).max(most, `must be at most ${most}`),
    );

export const flag = z.union([z.boolean(), z.stringbool()], 'expected true or false');

export const oneOrMore = <T extends z.ZodType>(item: T) =>
  z.union([item, z.array(item).min(1, 'cannot be empty')]).transform((value) => [value].flat() as z.output<T>[]);

/** A function, which only a config made in code can hold. */
export const callback = <T>() =>
  z
    .unknown()
    .refine(
      (value) => typeof value === 'function',
      'expected a function. In a file, name it with `module`',
    ) as z.ZodType<T, T>;

/** One of some words, in any case. */
export const word = <const T extends readonly [string, ...string[]]>(...words: T) =>
  z.preprocess(
    (value) =>
      typeof value === 'string'
        ? (words.find((known) => known.toLowerCase() === value.trim().toLowerCase()) ?? value)
        : value,
    z.enum(words, { error: ({ input }) => `${JSON.stringify(input) ?? 'nothing'} is not one of ${words.join(', ')}` }),
  );

const measure = <T>(read: (value: string) => T | null, expected: string) =>
  z.union([z.string(), z.number()], `expected ${expected}`).transform((value, context) => {
    const result = read(String(value));
    if (result !== null) return result;
    context.addIssue(`"${value}" is not ${expected}`);
    return z.NEVER;
  });

const A_DURATION = 'a duration such as 500ms, 2s, 5m, 1h or 180d';

export const duration = measure(parseDuration, A_DURATION);

export const positiveDuration = duration.refine((ms) => ms > 0, 'must be longer than 0');

export const lookback = measure(
  (value) => (value.toLowerCase() === 'auto' ? ('auto' as const) : parseDuration(value)),
  `auto or ${A_DURATION}`,
);

export const size = measure((value) => {
  const match = /^(\d+(?:\.\d+)?) ?(?:([KMG])i?)?B$/i.exec(value.trim());
  return match && Math.round(Number(match[1]) * 1024 ** ' KMG'.indexOf(match[2]?.toUpperCase() ?? ' '));
}, 'a size such as 500KB or 256MB');

export const timezone = text.refine((name) => IANAZone.isValidZone(name), {
  error: ({ input }) => `"${input}" is not a time zone. Use an IANA name such as Asia/Kolkata or UTC`,
});

export const charset = text.superRefine((label, context) => {
  try {
    new TextDecoder(label);
  } catch {
    context.addIssue(`"${label}" is not a charset. Use a name such as utf-8, windows-1252 or shift_jis`);
  }
});

const pattern = text.superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue((error as Error).message);
  }
});

export const path = z.union([text, z.strictObject({ path: text, pattern })], 'expected a path, or { path, pattern }');

/** Whether a path leads outside its record: `$key`, `$index`, `$.x` or `../x`. */
export const isOutsidePath = (path: string): boolean => /^(?:\$key$|\$index$|\$\.|\.\.\/)/.test(path);

export const fieldMap = z.record(text, oneOrMore(path));

/** The time formats that are not made of Luxon tokens. */
export const NAMED_FORMATS = ['iso', 'unix', 'unix_ms', 'unix_us'];

/** Whether a time format has a year of two digits. */
export const hasShortYear = (format: string): boolean =>
  /(?<!y)yy(?!y)|(?<!k)kk(?!k)/.test(format.replace(/'[^']*'/g, ' '));

/** A time format. Other libraries' tokens such as `YYYY` are refused, because Luxon would silently misread them. */
export const timeFormat = text.superRefine((format, context) => {
  const tokens = format.replace(/'[^']*'/g, '');
  if (NAMED_FORMATS.includes(format) || !/Y|D|%/.test(tokens)) return;
  context.addIssue(`"${format}" is not written in Luxon tokens. A day is yyyy-MM-dd, and a time HH:mm:ss`);
});
