import * as z from 'zod';
import { didYouMean } from '../config/problem.js';
import { UsageError } from '../core/errors.js';
import type { GapOptions } from '../sync/options.js';
import type { GapsOptions, OpenOptions, RecordsOptions, RunOptions, VerifyOptions } from './types.js';

/** The compiler holds each list of options against its type. */
type Shape<Options> = Record<keyof Options, z.ZodType>;

const text = z.string('a string');
const time = z.string("a string, such as '2024-03-01'");
const flag = z.boolean('true or false');
const signal = z.instanceof(AbortSignal, { error: 'an AbortSignal' });
const call = { signal, onProgress: z.custom((value) => typeof value === 'function', 'a function') };
const selection = { from: time, to: time, source: text };
const fetching = { ...call, ...selection, allowWithdrawals: flag, distributed: flag };
const env = z.custom((value) => typeof value === 'object' && value !== null, 'an object of variables');

const OPTIONS = {
  openDataset: { ...call, database: text, env } satisfies Shape<OpenOptions>,
  run: { ...fetching, refetch: flag, keepCoverage: flag } satisfies Shape<RunOptions>,
  gaps: { ...fetching, list: flag, accept: text } satisfies Shape<GapsOptions>,
  verify: { ...call, ...selection, repair: flag } satisfies Shape<VerifyOptions & GapOptions>,
  'verify with a file': { ...call, repair: flag } satisfies Shape<VerifyOptions>,
  records: {
    signal,
    from: time,
    to: time,
    history: flag,
    asOf: time,
    changesSince: time,
  } satisfies Shape<RecordsOptions>,
};

export type Method = keyof typeof OPTIONS;

/** Refuses what a caller without types can get wrong. An ignored `form` for `from` would fetch another range. */
export function checkOptions(method: Method, options: unknown): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new UsageError(`${method}: the options must be an object.`);
  const known = new Map<string, z.ZodType>(Object.entries(OPTIONS[method]));
  for (const [name, value] of Object.entries(options)) {
    const type = known.get(name);
    if (!type) throw new UsageError(`${method}: unknown option \`${name}\`.${didYouMean(name, [...known.keys()])}`);
    const issue = type.optional().safeParse(value).error?.issues[0];
    if (issue) throw new UsageError(`${method}: \`${name}\` must be ${issue.message}.`);
  }
}
