import type { Span } from '../core/span.js';
import { ITSELF, pathText, readPath } from '../records/path.js';
import { countIn, finderOf, quoteFor } from './answer.js';
import type { Ask, Target } from './collected.js';
import { bodiesOf, decode } from './decode/decode.js';
import { noAnswer } from './decode/document.js';
import { fetchPage } from './fetch-page.js';
import type { HttpAnswer } from './http/client.js';
import { PATTERNS } from './paginate/advance.js';
import { countRequest, pageRequest } from './request.js';

async function readCount({ dataset, source }: Target, answer: HttpAnswer): Promise<number> {
  const path = source.count?.path ?? ITSELF;
  const quote = quoteFor(dataset);
  const isHeader = /^header:/i.test(pathText(path));
  if (!isHeader && (answer.status === 204 || answer.status >= 300)) return 0;
  const [body] = await bodiesOf(answer, { encoding: source.encoding, maxBytes: source.http.max_body, quote });
  const text = body?.text ?? '';
  const isWhole = pathText(path) === ITSELF;
  const context = { url: answer.url, quote, columns: [pathText(path)] };
  const document = body && !isHeader && !isWhole ? await decode(body, context) : undefined;
  const count = countIn(isWhole ? readPath(path, () => text.replaceAll('"', '')) : finderOf(answer, document)(path));
  if (count !== null) return count;
  throw noAnswer(`the \`count\` endpoint gives no number${isWhole ? '' : ` at ${pathText(path)}`}: ${quote(text)}`);
}

/** What the `count` endpoint says, or null where there is none. Throws a `Failure`. */
export async function fetchCount(target: Target, ask: Ask): Promise<number | null> {
  const { count, empty } = target.source;
  if (!count) return null;
  const answers = empty && 'status' in empty ? empty.status : [];
  const request = { ...countRequest(target, ask, count.url_template), answers };
  return target.client.fetch(request, (answer) => readCount(target, answer));
}

/** The source's own number of rows in a span: from `count`, else from the first page's `total`. Throws a `Failure`. */
export async function fetchTotal(target: Target, span: Span | null): Promise<number | null> {
  const { total, count, pagination } = target.source;
  if (count || !total) return fetchCount(target, { span });
  const position = pagination ? PATTERNS[pagination.type].first(pagination) : {};
  const page = await fetchPage(target, pageRequest(target, { span }, position), { isFirst: true, isPastTotal: false });
  return page.total ?? (page.entries.length === 0 && !page.hasNext ? 0 : null);
}
