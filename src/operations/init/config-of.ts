import { TODO } from '../../config/todo.js';
import { asText } from './findings.js';
import type { TypedColumn } from './guess-types.js';
import type { Findings } from './investigate.js';
import { type ParsedRequest, templateOf } from './request.js';
import type { SavedFile } from './saved-file.js';
import type { HiddenSecrets } from './secrets.js';

/** The `max_pages` of a feed. It limits only the first run, since an update stops at known records. */
const FEED_PAGES = 20;

function fieldOf(column: TypedColumn, isOptional: boolean): unknown {
  const { type, format, decimal, years_from, volatile, open = {} } = column;
  const options = {
    format: format?.length === 1 ? format[0] : format,
    decimal,
    years_from,
    volatile,
    optional: isOptional || undefined,
    ...Object.fromEntries(Object.entries(open).map(([key, choice]) => [key, `${TODO}${choice}`])),
  };
  return Object.values(options).some((value) => value !== undefined) ? { type, ...options } : type;
}

/** The config that the findings amount to. Keys without a value are undefined. */
export function configOf(
  names: { dataset: string; source: string },
  request: ParsedRequest,
  hidden: HiddenSecrets,
  findings: Findings,
  saved?: SavedFile,
) {
  const { kind, first, columns, key, time, window, paging, layout } = findings;
  const isKey = ({ name }: TypedColumn) => key.some((column) => column.name === name);
  const nulls = [...new Set(columns.flatMap(({ type, nulls }) => (type === 'text' ? [] : nulls)))];
  // `null_values` applies to every typed field, so a text field with such a word stays untyped: "NA" may be Namibia.
  const typed = columns.filter(
    (column) =>
      column.type !== 'text' || isKey(column) || !column.nulls.some((word) => /\w/.test(word) && nulls.includes(word)),
  );
  const isHtml = first.document.format === 'html';
  const mapsAll = isHtml || layout?.shape === 'columns';
  const mapped = columns.filter(({ name, path }) => mapsAll || name !== path);
  const isOptional = (column: TypedColumn) =>
    Boolean(column.optional) && mapped.includes(column) && !isKey(column) && column.name !== time?.name;
  const fields = columns.flatMap((column) => {
    if (typed.includes(column)) return [[column.name, fieldOf(column, isOptional(column))]];
    const options = { volatile: column.volatile, optional: isOptional(column) || undefined };
    return options.volatile || options.optional ? [[column.name, options]] : [];
  });
  const { unit, ...bounds } = window?.window ?? {};
  const dataset = {
    dataset: names.dataset,
    timezone: window?.zone ?? 'UTC',
    time: time?.name,
    key: key.map(({ name }) => name),
    fields: Object.fromEntries(fields),
    null_values: nulls.length > 0 ? ['', ...nulls] : undefined,
  };
  const reading = {
    format: first.document.format,
    encoding: findings.encoding,
    unpack: first.unpack,
    records: findings.records,
    shape: layout?.shape,
    csv: layout?.csv,
    map: mapped.length > 0 ? Object.fromEntries(mapped.map(({ name, path }) => [name, path])) : undefined,
    keep_unmapped: mapped.length > 0 && !mapsAll ? true : undefined,
    ...findings.total,
    cut: findings.cut,
    empty: findings.empty,
    window: window && { ...bounds, unit: unit === 'day' ? undefined : unit },
    order: kind === 'feed' ? 'newest_first' : undefined,
    pagination: paging.pagination && { ...paging.pagination, max_pages: kind === 'feed' ? FEED_PAGES : undefined },
  };
  const template = templateOf(request, [...hidden.slots, ...paging.slots, ...(window?.dates.slots ?? [])]);
  const source = saved
    ? { name: 'saved', path: saved.pathOf(template.url_template), ...asText(reading) }
    : { name: names.source, ...template, ...asText(reading), http: { delay: '1s', ...hidden.http } };
  return { ...asText(dataset), sources: [source] };
}
