import { SECOND } from '../core/duration.js';
import { NOMINAL_LENGTH, UNITS, type Unit } from '../core/grid.js';
import { readPeriod } from '../core/period.js';
import { checkOrigin, fetchesByCode, type Refuse } from './check-origin.js';
import type { Pagination, SourceConfig } from './dataset.js';
import { namedValuesIn, type Secrets } from './dataset-secrets.js';
import type { Environment } from './environment.js';
import { requestHashOf } from './fingerprint.js';
import { KIND_TRAITS } from './kinds.js';
import { codeHashOf, codePartsOf, readModule } from './module-file.js';
import { resolvePagination } from './pagination.js';
import { combine, countCombinations, listsFromData, MOST_PARTITIONS, TOO_MANY, writtenLists } from './partitions.js';
import { BUILT_IN, baseName, hasPlaceholder, PLACEHOLDER } from './placeholders.js';
import { ConfigProblem, didYouMean, type KeyPath } from './problem.js';
import type { Config, ParsedConfig, ParsedSource } from './schema.js';
import { NAMED_FORMATS, timeFormat } from './values.js';
import { resolveWindow } from './window.js';

const DEFAULT_MAX_BODY = 256 * 1024 ** 2;
/** How many pages a feed's update reads by default. */
const FEED_PAGES = 2;

export interface SourceContext {
  readonly config: ParsedConfig;
  readonly env: Environment;
  readonly now: number;
  readonly secrets: Secrets;
  readonly folder: string;
  /** The source before the schema made its numbers and booleans into texts. */
  readonly written: Config['sources'][number] | undefined;
}

export function resolveSource(parsed: ParsedSource, index: number, context: SourceContext): SourceConfig {
  const refuse: Refuse = (place, message) => {
    throw new ConfigProblem(['sources', index, ...place], message);
  };
  const { config, env, folder } = context;
  const { since, until, ...rest } = parsed;
  const request = namedValuesIn('', [parsed.url_template, parsed.path, parsed.body, parsed.form])
    .map(([, text]) => text)
    .join('\n');
  const used = [...request.matchAll(PLACEHOLDER)];
  const uses = (name: string) => hasPlaceholder(request, name);
  const isCode = fetchesByCode(parsed);
  const kindOfRequest = uses('from') ? 'archive' : parsed.order ? 'feed' : 'catalogue';
  const kind = isCode ? (parsed.kind ?? 'archive') : kindOfRequest;
  const timezone = parsed.timezone ?? config.timezone;
  const day = (text: string, key: string) =>
    readPeriod(text, timezone, context.now) ??
    refuse([key], `"${text}" is not a date that can be read only one way. Write it like 2006-01-31`);

  checkOrigin(parsed, refuse);
  checkRequest(parsed, uses, refuse);
  const window = resolveWindow(parsed.window, { isArchive: kind === 'archive', usesTo: uses('to') }, refuse);
  if (kind === 'archive') {
    const formatsOf = (name: string) =>
      used.filter((match) => match[1] === name).map((match) => match[2] ?? parsed.window.format);
    for (const name of ['from', 'to'].filter(uses)) checkFormats(formatsOf(name), window.unit, refuse);
  }
  const lifetime = {
    start: since ? day(since, 'since').start : -Infinity,
    end: until ? day(until, 'until').end : Infinity,
  };
  if (lifetime.start >= lifetime.end) refuse(['since'], `${since} is after \`until\`. Swap them`);
  const delay = numberFrom(env, 'SCRAPE_PAGE_DELAY_S', /^\d*\.?\d+$/, 'a number of seconds, such as 0.5');
  const method = parsed.method ?? (parsed.body !== undefined || parsed.form ? 'POST' : 'GET');

  const moduleText = parsed.module && readModule(folder, parsed.module);
  const codeHash = codeHashOf(parsed, moduleText);
  const code = codePartsOf({ ...parsed, codeHash }, context.secrets.redactCredentials);

  return {
    ...rest,
    window,
    folder,
    moduleText,
    codeHash,
    kind,
    ...KIND_TRAITS[kind],
    filePerUnit: kind === 'archive' && !isCode && window.end !== 'open' && (!uses('to') || parsed.path !== undefined),
    pagesFollowTotal: parsed.pagination?.max_pages === undefined && parsed.pagination?.stop_condition !== 'max_pages',
    method,
    time: parsed.time ?? config.time,
    timezone,
    statesTimezone: parsed.timezone !== undefined || config.statesTimezone,
    lookback: parsed.lookback ?? (kind === 'feed' ? feedLookback(config) : config.lookback),
    partitionNames: Object.keys(parsed.partitions ?? {}).sort(),
    ...partitionsOf(parsed, context, refuse),
    pagination: parsed.path ? null : paginationOf(parsed, kind, uses, env, refuse),
    lifetime,
    http: {
      ...parsed.http,
      delay: delay === null ? parsed.http.delay : delay * SECOND,
      max_body: parsed.http.max_body ?? DEFAULT_MAX_BODY,
    },
    statesMaxBody: parsed.http.max_body !== undefined,
    fingerprint: requestHashOf(parsed, method, code),
  };
}

/** Beside an archive, the dataset's `lookback` is the archive's. It would be too deep for a feed's pages. */
function feedLookback({ lookback, sources }: ParsedConfig): number | 'auto' {
  return lookback === 0 || sources.every(({ order }) => order) ? lookback : 'auto';
}

function numberFrom(env: Environment, name: string, form: RegExp, expected: string): number | null {
  const value = env[name]?.trim();
  if (!value) return null;
  if (!form.test(value)) throw new ConfigProblem([], `${name} is "${value}". Set it to ${expected}`);
  return Number(value);
}

function checkRequest(source: ParsedSource, uses: (name: string) => boolean, refuse: Refuse): void {
  const partitionNames = Object.keys(source.partitions ?? {});
  const templateKey = source.path ? 'path' : 'url_template';
  const templates: [KeyPath, string | undefined][] = [
    [['url_template'], source.url_template || undefined],
    [['path'], source.path],
    [['count', 'url_template'], source.count?.url_template],
    [['pagination', 'next_url_template'], source.pagination?.next_url_template],
    [['http', 'warm_up'], source.http.warm_up],
  ];
  for (const [place, template] of templates) {
    if (template === undefined) continue;
    const isPath = place[0] === 'path';
    const isUrl = /^https?:\/\//i.test(template) && URL.canParse(template.replace(PLACEHOLDER, '1'));
    if (isPath && isUrl) refuse(place, 'is a URL. Give it as `url_template`');
    if (!isPath && !isUrl) refuse(place, `"${template}" is not an http:// or https:// URL`);
    if (isPath && uses('cursor')) refuse(place, 'files have no {cursor}. Number them with {n}, or match them with *');
    const known = [...BUILT_IN, ...partitionNames];
    for (const [, name = ''] of template.matchAll(PLACEHOLDER)) {
      if (!known.includes(baseName(name)))
        refuse(place, `{${name}} is neither built in nor one of \`partitions\`.${didYouMean(name, known)}`);
    }
  }
  for (const name of partitionNames) {
    if (BUILT_IN.includes(name)) refuse(['partitions', name], `{${name}} is built in. Choose another name`);
    if (!uses(name) && !fetchesByCode(source))
      refuse(['partitions', name], `the request has no {${name}}. Add it to ${templateKey}`);
  }
  if (uses('to') && !uses('from')) refuse([templateKey], 'has {to} but no {from}. Add it');
  if (source.body !== undefined && source.form) refuse(['form'], 'cannot go with `body`. Keep one');
  if (source.method === 'GET' && (source.body !== undefined || source.form))
    refuse(['method'], 'a GET has no body. Use POST');
  if (source.redact?.hash && !source.redact.key?.trim())
    refuse(['redact', 'key'], 'is missing. `hash` needs a long secret, best from a variable');
  if (source.entry && source.unpack !== 'zip') refuse(['entry'], 'needs `unpack: zip`');
  if (source.format === 'html' && !source.records)
    refuse(['records'], 'is missing. Give the CSS selector of one record');
}

/**
 * Checks that the date formats are as precise as the window unit. Otherwise neighbouring windows would send the same
 * request.
 */
function checkFormats(formats: readonly string[], unit: Unit, refuse: Refuse): void {
  for (const format of formats) {
    const [issue] = timeFormat.safeParse(format).error?.issues ?? [];
    if (issue) refuse(['url_template'], issue.message);
  }
  if (formats.some((format) => NAMED_FORMATS.includes(format))) return;
  const tokens = formats.join(' ').replace(/'[^']*'/g, '');
  const spells: Record<Unit, RegExp> = {
    year: /y/,
    month: /[MLo]/,
    day: /[do]/,
    hour: /[Hh]/,
    minute: /m/,
    second: /s/,
  };
  const lacking = UNITS.find((each) => NOMINAL_LENGTH[each] >= NOMINAL_LENGTH[unit] && !spells[each].test(tokens));
  if (lacking && !/[Xx]/.test(tokens)) {
    refuse(
      ['window'],
      `the format "${formats.join('", "')}" spells no ${lacking}, and the unit is ${unit}. Change \`window.unit\`, or the format: a second is yyyy-MM-dd HH:mm:ss`,
    );
  }
}

function partitionsOf(
  parsed: ParsedSource,
  context: SourceContext,
  refuse: Refuse,
): Pick<SourceConfig, 'partitions' | 'partitionsFrom'> {
  const [written, data] = [writtenLists(parsed, context.written), listsFromData(parsed, refuse)];
  if (countCombinations(written) > MOST_PARTITIONS) refuse(['partitions'], `has ${TOO_MANY}`);
  return data.length > 0
    ? { partitions: [], partitionsFrom: { written, data } }
    : { partitions: combine(written, context.secrets.redact) };
}

function paginationOf(
  source: ParsedSource,
  kind: SourceConfig['kind'],
  uses: (name: string) => boolean,
  env: Environment,
  refuse: Refuse,
): Pagination | null {
  const pagination = resolvePagination(source, uses, refuse);
  if (!pagination || kind !== 'feed') return pagination;
  const fromEnvironment = numberFrom(env, 'SCRAPE_MAX_PAGES', /^[1-9]\d*$/, 'a whole number from 1');
  return { ...pagination, max_pages: fromEnvironment ?? source.pagination?.max_pages ?? FEED_PAGES };
}
