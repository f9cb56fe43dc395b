import { fetchTotal } from './count.js';
import { addDetails } from './details.js';
import type { Endpoint } from './endpoint.js';
import { fetchOnlyPage } from './fetch-only-page.js';
import { fetchPages } from './fetch-pages.js';
import { fetchScrolls } from './fetch-scrolls.js';
import { PageRetries } from './paginate/page-retries.js';
import { PagingState } from './paginate/paging-state.js';
import { patternOf } from './paginate/patterns.js';
import type { PagingRun, StartOver } from './paging-run.js';
import type { Page, PageReader, PagingEnd, Restart, Source, WindowRequest } from './source.js';

/** A source that is asked over HTTP, as its config describes. */
export const createHttpSource = (endpoint: Endpoint): Source => ({
  dataset: endpoint.dataset,
  config: endpoint.source,
  fetch: (request, reader) => fetchWindow(endpoint, request, reader),
  count: (request) => fetchTotal(endpoint, request),
  addDetails: (partition, rows) => addDetails(endpoint, partition, rows),
});

function pagesOf(run: PagingRun): AsyncGenerator<Page | Restart, PagingEnd | StartOver> {
  const { pagination } = run.endpoint.source;
  if (!pagination) return fetchOnlyPage(run);
  return patternOf(pagination).scrolls ? fetchScrolls(run, pagination) : fetchPages(run, pagination);
}

/** Goes through the pages of a window, and starts over when paging asks for that. */
async function* fetchWindow(
  endpoint: Endpoint,
  request: WindowRequest,
  reader: PageReader,
): AsyncGenerator<Page | Restart, PagingEnd> {
  const { source, emit } = endpoint;
  const habits = request.habits ?? {};
  const retries = new PageRetries(endpoint, request);
  const warn = (code: string, text: string) =>
    reader.warn({ code, subject: source.name, message: `${source.name}: ${text}` });
  let state = new PagingState(endpoint, request, reader, habits);
  const warnOfDrift = () => {
    const drift = state.drift();
    if (drift) warn('page_size_drift', drift.message);
  };
  try {
    for (let restarts = 0; ; ) {
      const end = yield* pagesOf({ endpoint, request, state, restarts, retries });
      if (end.kind !== 'start_over') {
        const drift = state.drift();
        return drift?.skips ? { ...end, skipped: drift.message } : end;
      }
      if (!end.isRetry) {
        restarts++;
        warnOfDrift();
      }
      emit({
        type: 'log',
        level: 'info',
        message: `${source.name}: ${end.reason}. Starting again from the first page`,
      });
      state = new PagingState(endpoint, request, reader, habits);
      yield { kind: 'restart' };
    }
  } finally {
    warnOfDrift();
    if (state.isGarbled)
      warn('wrong_encoding', 'some characters cannot be read, and are stored as \ufffd. Check `encoding`');
  }
}
