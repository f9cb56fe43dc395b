import pLimit from 'p-limit';
import type { SourceConfig } from '../config/dataset.js';
import { Failure } from '../core/failure.js';
import type { Entry } from '../records/entry.js';
import { ITSELF, pathText, readPath } from '../records/path.js';
import { canonicalText } from '../records/text.js';
import { textOf } from '../records/write-json.js';
import { countIn, cutIn, errorIn, type Find, finderOf, hasNextIn, nextIn, quoteFor } from './answer-values.js';
import { type BodyOptions, bodiesOf, decode } from './decode/decode.js';
import { type DecodeContext, type Document, noAnswer, type Quote } from './decode/document.js';
import { isWebPage } from './decode/formats.js';
import type { Endpoint } from './endpoint.js';
import type { HttpAnswer, HttpRequest } from './http/client.js';
import { HttpFailure } from './http/http-failure.js';
import { findLastPageText } from './last-page-text.js';
import type { PageFacts } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import { columnsOf, recordsOf, timeColumnsOf } from './records-of.js';

export interface DecodedPage extends Omit<PageFacts, 'size'> {
  readonly entries: readonly Entry[];
  /** The body as it was served. */
  readonly text: string;
  /** The 400 or 404 that came in place of a later page. */
  readonly refusal: number | null;
  readonly total: number | null;
  readonly cut: string | null;
  readonly isHtml: boolean;
  /** It has the `last_page_text` in its markup only. */
  readonly hasLastPageMarkup: boolean;
  /** Some of its bytes are no characters in the `encoding` that the config states. */
  readonly garbled: boolean;
}

export interface PagePlace {
  readonly isFirst: boolean;
  /** The pages before it hold as many rows as the total. */
  readonly isPastTotal: boolean;
}

export const ONLY_PAGE: PagePlace = { isFirst: true, isPastTotal: false };

const REFUSALS = [400, 404];
/** The statuses under which a source may say "no records" in its body. */
const EMPTY_LIKE = [400, 404, 410, 422];

/** The statuses besides 2xx that `readPage` has a use for. */
export function statusesToRead({ empty }: SourceConfig, isFirst: boolean): number[] {
  return [...(!empty ? [] : 'status' in empty ? empty.status : EMPTY_LIKE), ...(isFirst ? [] : REFUSALS)];
}

export const isTotalEvidence = (source: SourceConfig): boolean => source.total_is === 'exact' && source.isReadToEnd;

export function saysEmpty({ empty }: SourceConfig, find: Find): boolean {
  if (!empty || 'status' in empty) return false;
  const value = find(empty.path);
  return value !== undefined && canonicalText(textOf(value)) === canonicalText(empty.equals);
}

export const bodyOptionsOf = ({ dataset, source }: Endpoint): BodyOptions => ({
  format: source.format,
  unpack: source.unpack,
  entry: source.entry,
  csv: source.csv,
  // The browser has already read the bytes.
  encoding: source.render_mode === 'browser' ? undefined : source.encoding,
  maxBytes: source.http.max_body,
  quote: quoteFor(dataset),
});

export const decodeContextOf = ({ dataset, source }: Endpoint, url: string): DecodeContext => ({
  url,
  quote: quoteFor(dataset),
  redact: dataset.redact,
  columns: columnsOf(dataset, source),
  timeColumns: timeColumnsOf(source),
  csv: source.csv,
  sheet: source.sheet,
});

/** Null where the text alone says "no records", as for a source whose empty answer does not parse. */
async function documentsOf(endpoint: Endpoint, answer: HttpAnswer): Promise<Document[] | null> {
  const bodies = await bodiesOf(answer, bodyOptionsOf(endpoint));
  const wholeText: Find = (path) => readPath(path, (text) => (text === ITSELF ? bodies[0]?.text : undefined));
  if (saysEmpty(endpoint.source, wholeText)) return null;
  const context = decodeContextOf(endpoint, answer.url);
  return bodies.map((body) => decode(body, context));
}

export const emptyPage = (url: string): DecodedPage => ({
  url,
  entries: [],
  text: '',
  refusal: null,
  total: null,
  cut: null,
  next: undefined,
  hasNext: undefined,
  hasLastPageText: false,
  hasLastPageMarkup: false,
  isHtml: false,
  garbled: false,
});

export const isEmptyStatus = ({ empty }: SourceConfig, status: number): boolean =>
  status === 204 || (empty !== undefined && 'status' in empty && empty.status.includes(status));

export const reportedError = (quoted: string): Failure => noAnswer(`the source reports an error: ${quoted}`);

export function noList({ records }: SourceConfig, quoted: string): Failure {
  const where = records ? `at \`${pathText(records)}\`` : 'at its top. Set `records`';
  return noAnswer(`the answer has no list of records ${where}: ${quoted}`);
}

/** For a first page with records. Throws if it lacks the count that is to be the window's evidence. */
export function requireTotal(source: SourceConfig, find: Find, quote: Quote): void {
  if (!source.total || !isTotalEvidence(source)) return;
  const found = find(source.total);
  if (countIn(found) !== null) return;
  const what = found === undefined || found === null ? 'nothing' : `"${quote(textOf(found))}", which is no count,`;
  throw noAnswer(`the answer has ${what} at \`total\` (${pathText(source.total)})`);
}

/** Answers are decoded one at a time. There is one thread, and so the first can be stored while the others wait. */
export const inTurn = pLimit(1);

/** Sends the request, and gives what `use` makes of its page. Throws a `Failure`. */
export function fetchPage<T>(
  endpoint: Endpoint,
  request: HttpRequest,
  place: PagePlace,
  use: (page: DecodedPage) => T | Promise<T>,
): Promise<T> {
  const answers = statusesToRead(endpoint.source, place.isFirst);
  const read = (answer: HttpAnswer) => inTurn(async () => use(await readPage(endpoint, answer, place)));
  return endpoint.client.fetch({ ...request, answers }, read);
}

/** What one answer holds. Throws a retryable `Failure` for a body that is no answer, so that it never passes for an empty one. */
export async function readPage(endpoint: Endpoint, answer: HttpAnswer, place: PagePlace): Promise<DecodedPage> {
  const { source, dataset } = endpoint;
  const { status, url } = answer;
  const quote = quoteFor(dataset);
  const empty = emptyPage(url);
  const isRefusal = !place.isFirst && REFUSALS.includes(status);
  const wasLedHere = source.pagination && patternOf(source.pagination).follows;
  // A 404 that means "no records" on a first page may mean an expired cursor on a later one.
  if (isEmptyStatus(source, status) && !(isRefusal && wasLedHere)) return empty;

  const isSuccess = status < 300;
  const documents = await documentsOf(endpoint, answer).catch((error: unknown) => {
    if (isSuccess || !(error instanceof Failure)) throw error;
    return [];
  });
  const [first] = documents ?? [];
  const find = finderOf(answer, first);
  if (!documents || saysEmpty(source, find)) return empty;
  if (isRefusal && wasLedHere) return { ...empty, refusal: status };
  const error = errorIn(source, find, first);
  if (!isSuccess) {
    if (isRefusal && error === null) return { ...empty, refusal: status };
    throw new HttpFailure(
      'failed',
      { event: `HTTP ${status}`, detail: error === null ? undefined : quote(error) },
      { status },
    );
  }
  if (error !== null) throw reportedError(quote(error));

  const total = source.total ? countIn(find(source.total)) : null;
  const entries = documents.flatMap((document) => {
    const records = recordsOf(dataset, source, document, quote);
    if (records || total === 0 || (total !== null && place.isPastTotal)) return records ?? [];
    throw noList(source, quote(document.text));
  });
  if (entries.length > 0 && place.isFirst) requireTotal(source, find, quote);
  const marks = documents.map((document) => findLastPageText(source.pagination?.last_page_text, document));
  return {
    ...empty,
    entries,
    text: first?.text ?? '',
    total,
    cut: cutIn(source, find),
    next: nextIn(source.pagination, find),
    hasNext: hasNextIn(source.pagination, find, first),
    hasLastPageText: marks.includes('text'),
    hasLastPageMarkup: marks.includes('markup'),
    isHtml: isWebPage(first),
    garbled: source.encoding !== undefined && documents.some(({ text }) => text.includes('\ufffd')),
  };
}
