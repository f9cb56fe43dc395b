import { Failure } from '../core/failure.js';
import type { Endpoint } from './endpoint.js';
import type { HttpAnswer, HttpRequest } from './http/client.js';
import { allowsParts, mayBeInParts, partsOrWhole, readParts } from './large/read-parts.js';
import { sizeLimitsOf } from './large/size-limits.js';
import { Spool } from './large/spool.js';
import type { PagingRun } from './paging-run.js';
import { type DecodedPage, inTurn, ONLY_PAGE, readPage, statusesToRead } from './read-page.js';
import { pageRequest } from './request.js';
import type { Page, PagingEnd, Restart, WindowRequest } from './source.js';

/** Fetches a window's first page, and gives what `use` makes of it: of the whole, or of its parts if it is large. */
export function fetchInParts<T>(
  endpoint: Endpoint,
  request: WindowRequest,
  http: HttpRequest,
  use: { whole(page: DecodedPage): Promise<T>; parts(parts: AsyncIterable<DecodedPage>): Promise<T> },
): Promise<T> {
  const { source, client } = endpoint;
  const limits = sizeLimitsOf(source);
  const spool = new Spool();
  const takes = (start: HttpAnswer) => mayBeInParts(endpoint, start);
  const overflow = allowsParts(endpoint, request) ? { spool, limits, takes } : undefined;
  const read = async (answer: HttpAnswer) => {
    const found = overflow ? await partsOrWhole(endpoint, answer, limits) : answer;
    if (Array.isArray(found)) return use.parts(readParts(endpoint, answer, found, limits));
    return inTurn(async () => use.whole(await readPage(endpoint, found, ONLY_PAGE)));
  };
  return client.fetch({ overflow, ...http, answers: statusesToRead(source, true) }, read).finally(() => spool.close());
}

/** The parts of one try. The client waits to hear how their reading ended, since it decides on another try. */
interface Handover {
  readonly parts: AsyncIterable<DecodedPage>;
  succeed(): void;
  fail(error: unknown): void;
}

/** The page of a source without pagination. A large one comes in parts, and a restart voids those of a failed try. */
export async function* fetchOnlyPage({
  endpoint,
  request,
  state,
}: PagingRun): AsyncGenerator<Page | Restart, PagingEnd> {
  const http = pageRequest(endpoint.source, request, {});
  let hand: (handover: Handover) => void;
  const nextTry = () => new Promise<Handover>((resolve) => (hand = resolve));
  let handed = nextTry();
  const fetched = fetchInParts<Page | undefined>(endpoint, request, http, {
    whole: async (page) => state.countPage(http.url, page, await state.rowsOf(page)),
    parts: (parts) => new Promise((resolve, fail) => hand({ parts, succeed: () => resolve(undefined), fail })),
  });

  let next: Page | Handover | undefined = await Promise.race([fetched, handed]);
  while (next && 'parts' in next) {
    handed = nextTry();
    let hasYielded = false;
    try {
      for await (const part of next.parts) {
        const page = state.countPage(http.url, part, await state.rowsOf(part));
        yield hasYielded ? { ...page, continues: true } : page;
        hasYielded = true;
      }
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (hasYielded) yield { kind: 'restart' };
      next.fail(error);
    } finally {
      // This also frees the file where the caller has stopped taking parts.
      next.succeed();
    }
    next = await Promise.race([fetched, handed]);
  }
  if (next) yield next;
  return { kind: 'natural', reason: 'the source has one page' };
}
