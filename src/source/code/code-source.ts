import type { FetchContext, FetchFunction } from '../../config/code-types.js';
import type { SourceConfig } from '../../config/dataset.js';
import { messageOf } from '../../core/errors.js';
import { callWithin } from '../../core/time-limit.js';
import { DataEntry } from '../../records/data-entry.js';
import { countIn, quoteFor } from '../answer-values.js';
import type { Endpoint } from '../endpoint.js';
import { scopeOf } from '../http/abortable.js';
import type { Page, PageReader, PagingEnd, Source, WindowRequest } from '../source.js';
import { spellBound } from '../template.js';
import { ClientFetch } from './client-fetch.js';
import { failureOf, isRecord, kindOf, wrongShape } from './faults.js';
import { valueOfCode } from './values.js';

/** These end a generator that never would. */
const MOST_PAGES = 100_000;
const MOST_EQUAL_PAGES = 20;

interface GivenPage extends Pick<Page, 'total' | 'cut'> {
  readonly entries: DataEntry[];
}

/** A source whose records come from the user's `fetch` function. `signal` ends it. */
export function createCodeSource(
  endpoint: Endpoint,
  fetch: FetchFunction,
  signal: AbortSignal = new AbortController().signal,
): Source {
  const pagesOf = (request: WindowRequest) => runFetch(endpoint, fetch, request, signal);
  return {
    dataset: endpoint.dataset,
    config: endpoint.source,
    fetch: (request, reader) => makePages(endpoint.source, pagesOf(request), request, reader),
    async count(request) {
      for await (const { total } of pagesOf(request)) return total;
      return null;
    },
    addDetails: async (_partition, rows) => ({ rows: [...rows], failures: [] }),
  };
}

async function* makePages(
  source: SourceConfig,
  given: AsyncIterable<GivenPage>,
  { maxPages = MOST_PAGES, hasEnough }: WindowRequest,
  reader: PageReader,
): AsyncGenerator<Page, PagingEnd> {
  const url = source.module ?? 'fetch';
  let [pages, equalPages, before] = [0, 0, ''];
  for await (const { entries, total, cut } of given) {
    if (pages++ === maxPages) return { kind: 'limit', reason: `\`fetch\` gives more than ${maxPages} pages` };
    const rows = await reader.makeRows(entries);
    yield { kind: 'page', url, rows, total, cut };
    if (hasEnough?.()) return { kind: 'chosen', reason: 'enough rows were read' };
    const hashes = rows.map(({ rowHash }) => rowHash).join();
    equalPages = hashes && hashes === before ? equalPages + 1 : 1;
    before = hashes;
    if (equalPages === MOST_EQUAL_PAGES)
      return { kind: 'limit', reason: '`fetch` gives the same page again and again' };
  }
  return { kind: 'natural', reason: '`fetch` has no more pages' };
}

function boundsOf(source: SourceConfig, { span }: WindowRequest): Pick<FetchContext, 'from' | 'to' | 'start' | 'end'> {
  if (!span) return { from: '', to: '', start: '', end: '' };
  const [from, to] = [spellBound(source, span, 'from'), spellBound(source, span, 'to')];
  return { from, to, start: new Date(span.start).toISOString(), end: new Date(span.end).toISOString() };
}

const isGenerator = (value: unknown): value is AsyncIterable<unknown> | Iterable<unknown> =>
  Symbol.asyncIterator in Object(value) || Object.prototype.toString.call(value) === '[object Generator]';

/** Calls the function for one window, and gives its pages. Throws a `Failure`, or a `UsageError` for a wrong shape. */
async function* runFetch(
  endpoint: Endpoint,
  fetch: FetchFunction,
  request: WindowRequest,
  runSignal: AbortSignal,
): AsyncGenerator<GivenPage> {
  const { source, dataset } = endpoint;
  const scope = scopeOf(runSignal);
  const client = new ClientFetch(endpoint, scope, request.retryTimeouts);
  const step = async <T>(work: () => T | Promise<T>): Promise<T> => {
    try {
      return await client.waitFor(callWithin(source.http.timeout, work));
    } catch (error) {
      runSignal.throwIfAborted();
      throw failureOf(source, 'fetch', error, dataset.redact);
    }
  };
  const context: FetchContext = {
    ...boundsOf(source, request),
    partition: { ...request.partition.values },
    options: source.options ?? {},
    signal: scope.signal,
    fetch: client.fetch,
  };
  let pages: AsyncIterator<unknown> | Iterator<unknown> | undefined;
  try {
    const result: unknown = await step<unknown>(() => fetch(context));
    if (!isGenerator(result)) return yield pageOf(endpoint, result);
    const iterator = Symbol.asyncIterator in result ? result[Symbol.asyncIterator]() : result[Symbol.iterator]();
    pages = iterator;
    for (;;) {
      const { done, value } = await step(() => iterator.next());
      // A generator's `return` may carry a last page, which would otherwise be lost.
      if (!done || value !== undefined) yield pageOf(endpoint, value);
      if (done) return;
    }
  } finally {
    scope.end();
    // This runs the generator's `finally`. It is not awaited, as a generator that hangs never gets there.
    void (async () => pages?.return?.())().catch(() => undefined);
  }
}

function pageOf({ source, dataset }: Endpoint, given: unknown): GivenPage {
  const wrong = (what: string) => wrongShape(source, 'fetch', what, 'a list of records, or { records, total, cut }');
  const page = Array.isArray(given) ? { records: given } : given;
  if (!isRecord(page)) throw wrong(kindOf(given));
  const { records, total = null, cut } = page;
  if (!Array.isArray(records)) throw wrong(`an object with ${kindOf(records)} at \`records\``);
  const entries = Array.from(records, (record) => {
    if (!isRecord(record) && !Array.isArray(record)) throw wrong(`${kindOf(record)} as a record`);
    try {
      return new DataEntry(valueOfCode(record));
    } catch (error) {
      throw wrong(`a record with ${error instanceof RangeError ? 'itself' : messageOf(error)} in it`);
    }
  });
  const count = typeof total === 'object' ? null : countIn(String(total));
  if (total !== null && count === null) throw wrong('a `total` that is no count');
  const reason = typeof cut === 'string' ? `: ${quoteFor(dataset)(cut)}` : '';
  return { entries, total: count, cut: cut ? `\`fetch\` says that the answer is cut${reason}` : null };
}
