import * as z from 'zod';
import { didYouMean } from '../config/problem.js';
import { UsageError } from '../core/errors.js';
import type { SampleOptions } from '../operations/verify/sample-result.js';
import type { GapOptions } from '../sync/options.js';
import type {
  DropOptions,
  DumpOptions,
  ExportOptions,
  GapsOptions,
  InitOptions,
  OpenOptions,
  PreviewOptions,
  ProbeOptions,
  ReconcileOptions,
  RecordsOptions,
  RekeyOptions,
  RunOptions,
  StatusOptions,
  VerifyOptions,
  WatchOptions,
} from './types.js';

/** The compiler holds each list of options against its type. */
type OptionChecks<Options> = Record<keyof Options, z.ZodType>;

const text = z.string('a string');
const time = z.string("a string, such as '2024-03-01'");
const flag = z.boolean('true or false');
const signal = z.instanceof(AbortSignal, { error: 'an AbortSignal' });
const callback = z.custom((value) => typeof value === 'function', 'a function');
const call = { signal, onProgress: callback };
const target = z.strictObject(
  { config: text.optional(), database: text.optional(), dataset: text.optional() },
  'an object with `config` or `database`',
);
const versions = { from: time, to: time, history: flag, asOf: time, changesSince: time };
const POSITIVE = 'a whole number from 1';
const count = z.int(POSITIVE).min(1, POSITIVE);
const texts = z.array(z.string('a list of strings'), 'a list of strings');
const partition = z.union([z.string(), texts], "a string such as 'symbol=ABC', or a list of them");
const selection = { from: time, to: time, source: text, partition };
const limits = { maxRequests: count, maxTime: text, newestFirst: flag, failOn: texts };
const fetching = { ...call, ...selection, allowWithdrawals: flag, distributed: flag };
const env = z.custom((value) => typeof value === 'object' && value !== null, 'an object of variables');

const OPTIONS = {
  openDataset: { ...call, database: text, env, target } satisfies OptionChecks<OpenOptions>,
  run: { ...fetching, refetch: flag, keepCoverage: flag, ...limits, dryRun: flag } satisfies OptionChecks<
    RunOptions & { dryRun: true }
  >,
  gaps: { ...fetching, ...limits, list: flag, accept: text } satisfies OptionChecks<GapsOptions>,
  verify: {
    ...call,
    ...selection,
    repair: flag,
    sample: count,
    seed: z.int('a whole number'),
  } satisfies OptionChecks<VerifyOptions & GapOptions & SampleOptions>,
  reconcile: { ...call, from: time, to: time, source: text, withdraw: flag } satisfies OptionChecks<ReconcileOptions>,
  'verify with a file': { ...call, repair: flag } satisfies OptionChecks<VerifyOptions>,
  records: { signal, ...versions, partition } satisfies OptionChecks<RecordsOptions>,
  export: {
    ...call,
    ...versions,
    partition,
    out: text,
    format: z.enum(['csv', 'json', 'jsonl', 'parquet', 'xlsx'], 'csv, json, jsonl, parquet or xlsx'),
    into: text,
    table: text,
    query: text,
    json: flag,
    write: callback,
  } satisfies OptionChecks<ExportOptions>,
  status: { ...call, html: text, maxAge: text, partition, write: callback } satisfies OptionChecks<StatusOptions>,
  preview: { ...call, ...selection, exactNumbers: flag } satisfies OptionChecks<PreviewOptions>,
  probe: { ...call, ...selection } satisfies OptionChecks<ProbeOptions>,
  watch: {
    ...call,
    every: text,
    cycles: count,
    notify: text,
    where: text,
    changes: flag,
    message: text,
    write: callback,
    onRecord: callback,
    onUpdate: callback,
    onFailure: callback,
  } satisfies OptionChecks<WatchOptions>,
  rekey: { ...call, dryRun: flag } satisfies OptionChecks<RekeyOptions>,
  dump: { ...call, write: callback } satisfies OptionChecks<DumpOptions>,
  drop: { ...call, yes: flag } satisfies OptionChecks<DropOptions>,
  init: {
    ...call,
    url: text,
    curl: text,
    preset: text,
    module: flag,
    config: text,
    force: flag,
    env,
    target,
  } satisfies OptionChecks<InitOptions>,
  lag: call,
  sql: call,
  restore: call,
  worker: call,
};

export type MethodName = keyof typeof OPTIONS;

/** Refuses what a caller without types can get wrong. An ignored `form` for `from` would fetch another range. */
export function checkOptions(method: MethodName, options: unknown, shownAs: string = method): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new UsageError(`${shownAs}: the options must be an object.`);
  const known = new Map<string, z.ZodType>(Object.entries(OPTIONS[method]));
  for (const [name, value] of Object.entries(options)) {
    const type = known.get(name);
    if (!type) throw new UsageError(`${shownAs}: unknown option \`${name}\`.${didYouMean(name, [...known.keys()])}`);
    const issue = type.optional().safeParse(value).error?.issues[0];
    if (issue) throw new UsageError(`${shownAs}: \`${name}\` must be ${issue.message}.`);
  }
}

export function checkText(method: MethodName, name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw new UsageError(`${method}: the ${name} must be a string.`);
}
