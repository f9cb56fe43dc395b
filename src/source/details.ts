import type { Partition, SourceConfig } from '../config/dataset.js';
import { BudgetSpent } from '../core/budget-spent.js';
import { Failure } from '../core/failure.js';
import type { Row } from '../core/row.js';
import { createFieldReader } from '../records/field-value.js';
import { splitHtmlPath } from '../records/html-entry.js';
import { createMapper } from '../records/mapping.js';
import { pathText } from '../records/path.js';
import { servedRecordOf } from '../records/row-maker.js';
import { type Fields, fieldOf, isBlank } from '../records/value.js';
import { textOf } from '../records/write-json.js';
import { errorIn, finderOf, hasNextIn, nextIn, quoteFor } from './answer-values.js';
import { bodiesOf, decode } from './decode/decode.js';
import { noAnswer } from './decode/document.js';
import { troubleOn } from './decode/error-page.js';
import { isWebPage } from './decode/formats.js';
import { type Detail, type DetailPage, namesNextPage, paginationOf, readDetailPages } from './detail-pages.js';
import type { Endpoint } from './endpoint.js';
import type { HttpAnswer, HttpRequest } from './http/client.js';
import { findLastPageText } from './last-page-text.js';
import type { Position } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import { rowMakerFor } from './row-makers.js';
import type { Detailed } from './source.js';
import { fillUrl } from './template.js';

const pathsOf = (detail: Detail) => Object.values(detail.map).flat().map(pathText);

interface DetailEndpoint extends Endpoint {
  /** The listing's URL without its query. Relative links start there. */
  readonly base: string;
}

function baseOf({ url_template }: SourceConfig, { values }: Partition): string {
  // A row's window and page are not known here, so any number stands for them.
  const { origin, pathname } = new URL(fillUrl(url_template, (name) => values[name] ?? '1'));
  return origin + pathname;
}

/** Null where the record has no value to make a URL from. */
function requestFor(
  { source, base }: DetailEndpoint,
  detail: Detail,
  row: Row,
  position: Position = {},
  isLater = false,
): HttpRequest | null {
  const record = servedRecordOf(row);
  let isComplete = true;
  const textIn = (name: string) => {
    if (name === 'n' && position.n !== undefined) return String(position.n);
    if (name === 'cursor' && position.cursor !== undefined) return textOf(position.cursor);
    const value = fieldOf(record, name);
    if (value === undefined)
      throw new Failure('failed', `\`detail\` needs the field \`${name}\`, which the record lacks`);
    if (isBlank(value)) isComplete = false;
    return textOf(value).trim();
  };
  const template = (isLater && detail.pagination?.next_url_template) || detail.url_template;
  const written = template ? fillUrl(template, textIn) : textIn(detail.url ?? '');
  if (!isComplete) return null;
  const url = URL.canParse(written, base) ? new URL(written, base) : null;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Failure('failed', 'the link to a detail page is no http(s) URL');
  const isSpelledByConfig = /^https?:\/\/[^/{]+\//.test(template ?? '');
  const selector = splitHtmlPath(pathsOf(detail)[0] ?? '').selector;
  return {
    url: url.href,
    method: 'GET',
    foundAt: isSpelledByConfig ? undefined : base,
    render: source.render_mode === 'browser' ? { records: selector || undefined } : undefined,
  };
}

async function readDetail(
  { dataset, source, emit }: Endpoint,
  detail: Detail,
  answer: HttpAnswer,
  isFirst: boolean,
): Promise<DetailPage> {
  const quote = quoteFor(dataset);
  const encoding = source.render_mode === 'browser' ? undefined : source.encoding;
  const [body] = await bodiesOf(answer, { encoding, maxBytes: source.http.max_body, quote });
  if (!body) throw noAnswer('the detail page has no body');
  const paths = pathsOf(detail);
  const document = decode(body, { url: answer.url, quote, columns: paths });
  const find = finderOf(answer, document);
  const isHtml = isWebPage(document);
  // The listing's `error` path means nothing in a page of another format.
  const error = isHtml === isWebPage(source) ? errorIn(source, find, document) : null;
  if (error !== null) throw noAnswer(`the source reports an error: ${quote(error)}`);

  const { fields, absent } = createMapper(dataset, detail.map)({ at: find, fields: () => ({}), raw: () => null });
  // Some fields may match on an error page too, such as its heading. So the page is checked if any field is absent.
  const trouble = isHtml && absent.length > 0 ? troubleOn(document, quote) : null;
  if (trouble) throw trouble;
  const warn = (code: string, about: string, text: string) =>
    emit({ type: 'warning', code, subject: `${source.name} ${about}`, message: `${source.name}: ${text}` });
  const pagination = paginationOf(detail);
  const follows = pagination && patternOf(pagination).follows;
  // Counted pages may end with one that has nothing. Any other such page may be a maintenance page.
  if (absent.length === Object.keys(fields).length && (isFirst || follows))
    throw noAnswer(`a detail page has nothing at ${paths.join(', ')}: ${quote(document.text)}`);
  if (!pagination && namesNextPage(answer.url, find, isHtml))
    throw new Failure('failed', 'a detail page names a next page. Set `detail.pagination`');
  for (const field of dataset.fields.filter(({ name, type }) => type && Object.hasOwn(fields, name))) {
    const reading = createFieldReader(dataset, field, source.timezone)(fields[field.name] ?? null);
    if (typeof reading === 'string' || reading === null) continue;
    warn(
      'unreadable_value',
      field.name,
      `\`${field.name}\` is no ${field.type} on a detail page: "${quote(reading.text)}"`,
    );
  }
  return {
    url: answer.url,
    fields,
    next: nextIn(pagination, find),
    hasNext: hasNextIn(pagination, find, document),
    hasLastPageText: findLastPageText(pagination?.last_page_text, document) === 'text',
  };
}

/** The fields of a row's page, or of all its pages. `first` is the request for the first. */
async function fetchDetail(endpoint: DetailEndpoint, detail: Detail, row: Row, first: HttpRequest): Promise<Fields> {
  const { client } = endpoint;
  const fetchFirst = () => client.fetch(first, (answer) => readDetail(endpoint, detail, answer, true));
  const pagination = paginationOf(detail);
  if (!pagination) return (await fetchFirst()).fields;
  return readDetailPages(pagination, (position, before) => {
    if (!before) return fetchFirst();
    const request = position.link
      ? { ...first, url: position.link, foundAt: before.url }
      : (requestFor(endpoint, detail, row, position, true) ?? first);
    return client.fetch({ ...request, answers: [400, 404] }, (answer) =>
      answer.status >= 400 ? null : readDetail(endpoint, detail, answer, false),
    );
  });
}

/** Adds the fields of each row's own page. Once the source blocks, the rest fail without a request. */
export async function addDetails(listing: Endpoint, partition: Partition, given: readonly Row[]): Promise<Detailed> {
  const { detail, name } = listing.source;
  const rows = [...given];
  if (!detail || rows.length === 0) return { rows, failures: [] };
  const warned = new Set<string>();
  const endpoint: DetailEndpoint = {
    base: baseOf(listing.source, partition),
    ...listing,
    emit: (event) => {
      if (event.type !== 'warning' || warned.size < warned.add(`${event.code} ${event.subject}`).size)
        listing.emit(event);
    },
  };
  const pages = new Map<string, Promise<Fields>>();
  const failed = new Map<number, Failure>();
  let stop: unknown;
  let spent: BudgetSpent | undefined;

  async function fieldsFor(row: Row, detail: Detail): Promise<Fields> {
    if (row.deleted) return {};
    if (stop) throw stop;
    const pagination = paginationOf(detail);
    const request = requestFor(endpoint, detail, row, pagination ? patternOf(pagination).first(pagination) : {});
    if (!request) {
      endpoint.emit({ type: 'warning', code: 'missing_detail', message: `${name}: a record has no link to its page` });
      return {};
    }
    const page = pages.get(request.url) ?? fetchDetail(endpoint, detail, row, request);
    pages.set(request.url, page);
    return page;
  }

  const queue = given.entries();
  const workers = Array.from({ length: detail.concurrency }, async () => {
    for (const [index, row] of queue) {
      try {
        rows[index] = rowMakerFor(listing.dataset, listing.source, partition).withDetail(
          row,
          await fieldsFor(row, detail),
        );
      } catch (error) {
        if (!(error instanceof Failure) || error.kind === 'blocked' || error.details.halts) stop ??= error;
        if (error instanceof BudgetSpent) {
          spent = error;
          return;
        }
        if (!(error instanceof Failure)) throw error;
        failed.set(index, error);
      }
    }
  });
  await Promise.all(workers);
  const failures = given.flatMap((row, index) => {
    const failure = failed.get(index);
    return failure ? [{ row, failure }] : [];
  });
  return { rows, failures, spent };
}
