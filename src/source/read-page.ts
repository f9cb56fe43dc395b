import LinkHeader from 'http-link-header';
import pLimit from 'p-limit';
import type { SourceConfig } from '../config/dataset.js';
import { Failure } from '../core/failure.js';
import type { Entry } from '../records/entry.js';
import { ITSELF, pathText, readPath } from '../records/path.js';
import { canonicalText } from '../records/text.js';
import { isBlank, type Value } from '../records/value.js';
import { textOf } from '../records/write-json.js';
import { countIn, cutIn, errorIn, type Find, finderOf, flagIn, quoteFor } from './answer-values.js';
import { bodiesOf, decode } from './decode/decode.js';
import { type Document, noAnswer } from './decode/document.js';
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

const REFUSALS = [400, 404];
/** The statuses under which a source may say "no records" in its body. */
const EMPTY_LIKE = [400, 404, 410, 422];

/** The statuses besides 2xx that `readPage` has a use for. */
function statusesToRead({ empty }: SourceConfig, isFirst: boolean): number[] {
  return [...(!empty ? [] : 'status' in empty ? empty.status : EMPTY_LIKE), ...(isFirst ? [] : REFUSALS)];
}

export const isTotalEvidence = (source: SourceConfig): boolean => source.total_is === 'exact' && source.isReadToEnd;

function saysEmpty({ empty }: SourceConfig, find: Find): boolean {
  if (!empty || 'status' in empty) return false;
  const value = find(empty.path);
  return value !== undefined && canonicalText(textOf(value)) === canonicalText(empty.equals);
}

/** The cursor or link to the next page. */
function nextIn({ pagination }: SourceConfig, find: Find): Value | undefined {
  if (!pagination || !patternOf(pagination).follows) return undefined;
  const { next = 'header:link' } = pagination;
  const value = find(next);
  if (value === false || isBlank(value)) return undefined;
  if (typeof next !== 'string' || !/^header:\s*link$/i.test(next)) return value;

  try {
    return LinkHeader.parse(String(value)).rel('next')[0]?.uri;
  } catch {
    throw noAnswer('the Link header cannot be read');
  }
}

function hasNextIn({ pagination }: SourceConfig, find: Find, document: Document | undefined): boolean | undefined {
  const value = pagination?.has_next ? find(pagination.has_next) : undefined;
  // A Next button that is only an icon has no text, and does not say no.
  return value === '' && isWebPage(document) ? undefined : flagIn(value);
}

/** Null where the text alone says "no records", as for a source whose empty answer does not parse. */
async function documentsOf({ dataset, source }: Endpoint, answer: HttpAnswer): Promise<Document[] | null> {
  const quote = quoteFor(dataset);
  // The browser has already read the bytes.
  const encoding = source.render_mode === 'browser' ? undefined : source.encoding;
  const bodies = await bodiesOf(answer, { ...source, encoding, maxBytes: source.http.max_body, quote });
  const wholeText: Find = (path) => readPath(path, (text) => (text === ITSELF ? bodies[0]?.text : undefined));
  if (saysEmpty(source, wholeText)) return null;
  const context = {
    url: answer.url,
    quote,
    redact: dataset.redact,
    columns: columnsOf(dataset, source),
    timeColumns: timeColumnsOf(source),
    csv: source.csv,
    sheet: source.sheet,
  };
  return bodies.map((body) => decode(body, context));
}

/** Answers are decoded one at a time. There is one thread, and so the first can be stored while the others wait. */
const inTurn = pLimit(1);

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
  const empty: DecodedPage = {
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
  };
  const isRefusal = !place.isFirst && REFUSALS.includes(status);
  const wasLedHere = source.pagination && patternOf(source.pagination).follows;
  const isEmptyStatus =
    status === 204 || (source.empty && 'status' in source.empty && source.empty.status.includes(status));
  // A 404 that means "no records" on a first page may mean an expired cursor on a later one.
  if (isEmptyStatus && !(isRefusal && wasLedHere)) return empty;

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
  if (error !== null) throw noAnswer(`the source reports an error: ${quote(error)}`);

  const total = source.total ? countIn(find(source.total)) : null;
  const entries = documents.flatMap((document) => {
    const records = recordsOf(dataset, source, document, quote);
    if (records || total === 0 || (total !== null && place.isPastTotal)) return records ?? [];
    const where = source.records ? `at \`${pathText(source.records)}\`` : 'at its top. Set `records`';
    throw noAnswer(`the answer has no list of records ${where}: ${quote(document.text)}`);
  });
  if (source.total && total === null && entries.length > 0 && place.isFirst && isTotalEvidence(source)) {
    const found = find(source.total);
    const what = found === undefined || found === null ? 'nothing' : `"${quote(textOf(found))}", which is no count,`;
    throw noAnswer(`the answer has ${what} at \`total\` (${pathText(source.total)})`);
  }
  const marks = documents.map((document) => findLastPageText(source.pagination?.last_page_text, document));
  return {
    ...empty,
    entries,
    text: first?.text ?? '',
    total,
    cut: cutIn(source, find),
    next: nextIn(source, find),
    hasNext: hasNextIn(source, find, first),
    hasLastPageText: marks.includes('text'),
    hasLastPageMarkup: marks.includes('markup'),
    isHtml: isWebPage(first),
    garbled: source.encoding !== undefined && documents.some(({ text }) => text.includes('\ufffd')),
  };
}
