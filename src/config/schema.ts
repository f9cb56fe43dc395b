import * as z from 'zod';
import { UNITS } from '../core/grid.js';
import type { FetchFunction, RequestFunction, TransformFunction } from './code-types.js';
import {
  callback,
  charset,
  duration,
  fieldMap,
  flag,
  lookback,
  oneOrMore,
  path,
  positiveDuration,
  scalar,
  size,
  text,
  timeFormat,
  timezone,
  wholeNumber,
  word,
} from './values.js';

const fieldType = word('text', 'number', 'date', 'timestamp', 'boolean', 'json');

const fieldOptions = z.strictObject({
  type: fieldType.optional(),
  case: word('upper', 'lower').optional(),
  format: oneOrMore(timeFormat)
    .optional()
    .describe('Luxon tokens, unix, unix_ms or unix_us, tried before the built-in spellings'),
  years_from: wholeNumber(1, 9900).optional().describe('The first of the hundred years that `yy` can stand for'),
  decimal: z.enum(['.', ',']).optional(),
  scale: wholeNumber(0, 37).optional().describe("How many decimal places a number's exported column has"),
  optional: flag.optional().describe('It may be absent from all records'),
  volatile: flag.default(false).describe('A change here alone is no amendment'),
});

const field = z.union([fieldOptions, fieldType.transform((type) => fieldOptions.parse({ type }))]);

const status = wholeNumber(100, 599);
const valueLists = z.record(text, oneOrMore(scalar));

const valuesFromData = z
  .strictObject({
    dataset: text.optional().describe('Another dataset of the project, whose current records give the values'),
    file: text.optional().describe('CSV, JSON or one value a line, beside the config'),
    field: text.optional().describe("The field or column of the values. By default, the partition's name"),
    since: text.optional().describe("The field that holds a value's first day"),
    until: text.optional().describe("The field that holds a value's last day"),
  })
  .refine(({ dataset, file }) => !dataset !== !file, 'needs either `dataset` or `file`');

const window = z.strictObject({
  format: timeFormat.default('yyyy-MM-dd').describe('Luxon tokens, iso, unix, unix_ms or unix_us'),
  unit: word(...UNITS)
    .default('day')
    .describe('The smallest window'),
  start: word('inclusive', 'exclusive').default('inclusive').describe('How the source reads {from}'),
  end: word('inclusive', 'exclusive', 'open')
    .default('inclusive')
    .describe('How the source reads {to}, or open if it takes only a start'),
  step: positiveDuration.optional().describe('Windows start on multiples of it'),
  max: positiveDuration.prefault('180d').describe('The widest window'),
  row_cap: wholeNumber(1).optional().describe('An answer with this many rows is cut'),
  split_by: valueLists.optional().describe('Query parameter values that divide a smallest window that is still cut'),
});

const pagination = z.strictObject({
  type: word('page', 'offset', 'cursor', 'next_link', 'scroll').optional(),
  start: wholeNumber(0).optional(),
  step: wholeNumber(1).optional(),
  next: path.optional().describe('The path of the cursor or link'),
  has_next: path.optional(),
  first_cursor: scalar.optional(),
  next_url_template: text.optional(),
  stop_condition: word('no_results', 'last_page_text', 'max_pages').optional(),
  last_page_text: text.optional(),
  max_pages: wholeNumber(1).optional(),
  more: text.optional().describe('The CSS selector of a button that loads more rows'),
});

const auth = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('bearer'), token: scalar }),
    z.strictObject({ type: z.literal('basic'), username: scalar, password: scalar }),
    z
      .strictObject({ type: z.literal('api_key'), header: text.optional(), query: text.optional(), value: scalar })
      .refine(({ header, query }) => !header !== !query, 'needs either `header` or `query`'),
    z.strictObject({
      type: z.literal('oauth2'),
      token_url: text,
      client_id: scalar,
      client_secret: scalar.default(''),
      refresh_token: scalar.optional(),
      scope: scalar.optional(),
    }),
  ],
  'needs a type: bearer, basic, api_key or oauth2',
);

const httpSchema = z.strictObject({
  delay: duration.prefault('1s').describe('The least time between the starts of two requests to one host'),
  concurrency: wholeNumber(1, 256).default(4),
  pace: word('shared', 'worker').default('shared'),
  quota: z
    .strictObject({ requests: wholeNumber(1), per: positiveDuration })
    .optional()
    .describe('The most requests to one host in any such time, over all runs'),
  timeout: positiveDuration.prefault('60s').describe('For a whole answer, body included'),
  retries: wholeNumber(0, 100).default(3),
  backoff: duration.prefault('1s'),
  throttled: z
    .union([status.transform((code) => [code]), z.array(status)])
    .prefault([429])
    .describe('Statuses that mean "slow down"'),
  max_body: size.optional().describe('The largest answer. By default 256MB, and far more for CSV and JSON Lines'),
  headers: z.record(text, scalar).default({}),
  warm_up: text.optional().describe('A URL visited first, for its cookies'),
  auth: auth.optional(),
  robots: word('obey', 'ignore').default('obey'),
  impersonate: word('chrome', 'firefox').optional(),
  proxies: z.array(z.string()).optional(),
});

const detail = z
  .strictObject({
    url: text.optional(),
    url_template: text.optional(),
    map: fieldMap,
    pagination: pagination.optional(),
    concurrency: wholeNumber(1, 256).default(4),
  })
  .refine(({ url, url_template }) => !url !== !url_template, 'needs either `url` (a field) or `url_template`');

const cutSign = z.union([path, z.strictObject({ path, less_than: path })]);

const csv = z.strictObject({
  columns: z
    .array(scalar.pipe(text))
    .min(1, 'cannot be empty')
    .optional()
    .describe('The names of the columns of a file that has no header'),
  skip_after_header: wholeNumber(0).optional().describe('How many rows under the header are no records'),
  quote: z
    .union(
      [z.string().length(1), z.literal([false, null, '', 'none']).transform(() => false as const)],
      'expected one character, or false',
    )
    .optional()
    .describe('The character around cells, or false if the source never quotes'),
});

const redact = z.strictObject({
  drop: oneOrMore(text).optional().describe('Paths whose values are removed'),
  hash: oneOrMore(text).optional().describe('Paths whose values are replaced by a keyed hash'),
  key: scalar.optional().describe('The secret for `hash`'),
});

const source = z.strictObject({
  name: scalar.pipe(text),
  // Empty for a source that has `path` or `fetch` instead.
  url_template: text
    .optional()
    .transform((template) => template ?? '')
    .describe('With {from}, {to}, {n}, {cursor} and partition names'),
  path: text.optional().describe('Files beside the config, with placeholders or as a glob'),
  module: text.optional().describe('A file beside the config that exports fetch, request or transform'),
  options: z.record(text, z.json()).optional().describe("Values for the module's functions"),
  kind: word('archive', 'catalogue').optional().describe('What a source with `fetch` is'),
  fetch: callback<FetchFunction>().optional(),
  request: callback<RequestFunction>().optional(),
  transform: callback<TransformFunction>().optional(),
  method: word('GET', 'POST').optional(),
  body: z.json().optional(),
  form: z.record(text, scalar).optional(),
  format: word('json', 'jsonl', 'csv', 'xml', 'html', 'xlsx', 'parquet').optional(),
  encoding: charset.optional(),
  unpack: word('gzip', 'zip').optional(),
  entry: text.optional().describe('A glob for the members of a ZIP file'),
  records: path.optional().describe('The path of the list of records; a CSS selector for HTML'),
  shape: word('rows', 'columns', 'keyed')
    .optional()
    .describe('Whether `records` is a list, parallel lists, or an object of named records'),
  csv: csv.optional(),
  sheet: oneOrMore(scalar).optional().describe('The names of the sheets to read in a workbook, or * for all'),
  map: fieldMap.optional(),
  redact: redact.optional(),
  keep_unmapped: flag.default(false),
  total: path.optional().describe('A path, or header:NAME, giving how many rows match'),
  total_is: word('exact', 'estimate').default('exact'),
  count: z.strictObject({ url_template: text, path: path.optional() }).optional(),
  error: z
    .union([path, z.array(path).min(1)])
    .optional()
    .describe('An answer with a value here is a failure'),
  cut: z.union([cutSign, z.array(cutSign).min(1)]).optional(),
  empty: z.union([z.strictObject({ path, equals: scalar }), z.strictObject({ status: oneOrMore(status) })]).optional(),
  window: window.prefault({}),
  partitions: z.record(text, z.union([oneOrMore(scalar), valuesFromData])).optional(),
  since: scalar.optional(),
  until: scalar.optional(),
  covers: positiveDuration.optional(),
  time: text.optional(),
  timezone: timezone.optional(),
  lookback: lookback.optional(),
  stale_after: positiveDuration.optional(),
  order: word('newest_first').optional(),
  pagination: pagination.optional(),
  detail: detail.optional(),
  render_mode: word('static', 'browser').default('static'),
  http: httpSchema.prefault({}),
});

const datasetSchema = z.strictObject({
  $schema: z.string().optional(),
  dataset: z
    .string()
    .regex(/^[a-z][a-z0-9_]*$/, 'must be lower-case letters, digits and _, starting with a letter')
    .max(55, 'is over 55 characters, which leaves Postgres no room for _history')
    .refine((name) => name !== 'windows' && !name.endsWith('_history'), 'cannot be `windows` or end in `_history`'),
  timezone: timezone.optional().describe('Where days are cut. UTC if it is left out'),
  time: text.optional().describe("The field that the source's date filter looks at"),
  key: oneOrMore(text).describe('The fields that identify a record'),
  fields: z.record(text, field),
  indexes: z.array(oneOrMore(text)).optional().describe('Lists of fields that queries look records up by'),
  null_values: z.array(z.union([scalar, z.null().transform(() => 'null')])).default(['']),
  lookback: lookback.prefault('auto').describe('How much recent time every update asks for again'),
  published: text.optional().describe('The field that says when a record became public'),
  time_moves: flag.default(false).describe('The filter is on a last-modified time'),
  withdrawn: word('mark', 'ignore').default('mark'),
  deleted: z.strictObject({ field: text, equals: scalar }).optional(),
  sources: z.array(source).min(1, 'needs at least one source'),
});

export const configSchema = datasetSchema.transform((config) => ({
  ...config,
  timezone: config.timezone ?? 'UTC',
  statesTimezone: config.timezone !== undefined,
}));

/** A config as a user writes it. */
export type Config = z.input<typeof configSchema>;
export type ParsedConfig = z.output<typeof configSchema>;
export type ParsedSource = z.output<typeof source>;
export type FieldOptions = z.output<typeof fieldOptions>;
export type HttpOptions = z.output<typeof httpSchema>;
export type Path = z.output<typeof path>;
