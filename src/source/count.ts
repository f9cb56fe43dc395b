import { ITSELF, pathText, readPath } from '../records/path.js';
import { countIn, finderOf, quoteFor } from './answer-values.js';
import { bodiesOf, decode } from './decode/decode.js';
import { noAnswer } from './decode/document.js';
import type { Endpoint } from './endpoint.js';
import { fetchInParts } from './fetch-only-page.js';
import type { HttpAnswer } from './http/client.js';
import { patternOf } from './paginate/patterns.js';
import type { DecodedPage } from './read-page.js';
import { countRequest, pageRequest } from './request.js';
import type { WindowRequest } from './source.js';

async function readCount({ dataset, source }: Endpoint, answer: HttpAnswer): Promise<number> {
  const path = source.count?.path ?? ITSELF;
  const quote = quoteFor(dataset);
  const isHeader = /^header:/i.test(pathText(path));
  if (!isHeader && (answer.status === 204 || answer.status >= 300)) return 0;
  const [body] = await bodiesOf(answer, { encoding: source.encoding, maxBytes: source.http.max_body, quote });
  const text = body?.text ?? '';
  const isWhole = pathText(path) === ITSELF;
  const context = { url: answer.url, quote, columns: [pathText(path)] };
  const document = body && !isHeader && !isWhole ? decode(body, context) : undefined;
  const count = countIn(isWhole ? readPath(path, () => text.replaceAll('"', '')) : finderOf(answer, document)(path));
  if (count !== null) return count;
  throw noAnswer(`the \`count\` endpoint gives no number${isWhole ? '' : ` at ${pathText(path)}`}: ${quote(text)}`);
}

/** The source's own number of rows in a window: from `count`, else from the first page's `total`. Throws a `Failure`. */
export async function fetchTotal(endpoint: Endpoint, request: WindowRequest): Promise<number | null> {
  const { source, client } = endpoint;
  const { total, count, empty, pagination } = source;
  if (count) {
    const answers = empty && 'status' in empty ? empty.status : [];
    const http = { ...countRequest(source, request, count.url_template), answers };
    return client.fetch(http, (answer) => readCount(endpoint, answer));
  }
  if (!total) return null;
  const http = pageRequest(source, request, pagination ? patternOf(pagination).first(pagination) : {});
  const countOf = (page: DecodedPage) => page.total ?? (page.entries.length === 0 && !page.hasNext ? 0 : null);
  return fetchInParts(endpoint, request, http, {
    whole: async (page) => countOf(page),
    async parts(parts) {
      let [stated, hasEntries]: [number | null, boolean] = [null, false];
      for await (const part of parts) {
        stated = part.total;
        hasEntries ||= part.entries.length > 0;
      }
      return stated ?? (hasEntries ? null : 0);
    },
  });
}
