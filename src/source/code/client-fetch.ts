import { BudgetSpent } from '../../core/budget-spent.js';
import { formatDuration } from '../../core/duration.js';
import { Failure } from '../../core/failure.js';
import { hashOf } from '../../core/hash.js';
import { startTimer, TimeLimitError } from '../../core/time-limit.js';
import { excerpt } from '../../records/text.js';
import type { Endpoint } from '../endpoint.js';
import { type AbortScope, abortable } from '../http/abortable.js';
import type { HttpAnswer } from '../http/client.js';
import { REDIRECTS } from '../http/redirects.js';
import { parseForCode } from './values.js';

/** Statuses that a module may have a use for. Any other is retried or refused by the client, which then throws. */
const HANDED_OVER = [202, 304, 400, 402, 404, 406, 409, 410, 412, 413, 416, 422, 423];
const WITHOUT_BODY = [204, 205, 304];

/** The `fetch` that a module is handed for one window. It also times the module, leaving out its waits for requests. */
export class ClientFetch {
  /** The error answers whose status the module has not looked at. */
  readonly #unseen = new Set<HttpAnswer>();
  /** When each request was first made since the last page. */
  readonly #firstAsked = new Map<string, number>();
  #underWay = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly scope: AbortScope,
    private readonly retryTimeouts: boolean | undefined,
  ) {}

  readonly fetch: typeof fetch = (input, init) => {
    const response = this.#send(input, init);
    // A request that the module no longer awaits fails when the window ends. That must not end the process.
    response.catch(() => undefined);
    return response;
  };

  async #send(input: string | URL | Request, init: RequestInit | undefined): Promise<Response> {
    const request = new Request(input, init);
    const { url, method } = request;
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    const { client, source } = this.endpoint;
    const { signal } = this.scope;
    this.#limitPolling(hashOf(`${method} ${url} ${body ?? ''}`));
    // The window is over. A rejection would let a loop that catches it spin and hold the thread.
    if (signal.aborted) return new Promise(() => {});
    const statuses = [...HANDED_OVER, ...(request.redirect === 'manual' ? REDIRECTS : [])];
    const http = {
      url,
      method,
      fromCode: { headers: headersOf(request, init), body, signal },
      answers: statuses.filter((status) => !source.http.throttled.includes(status)),
      retryTimeouts: this.retryTimeouts,
    };
    this.#underWay++;
    try {
      return await abortable(
        client.fetch(http, (answer) => this.#responseOf(answer)),
        request.signal,
      );
    } catch (error) {
      // A module that catches errors must not pass off what it has so far as the whole window.
      if (error instanceof BudgetSpent) this.scope.end(error);
      throw error;
    } finally {
      this.#underWay--;
      this.#timer?.refresh();
    }
  }

  /** Waits for the module's next page, until it has spent `http.timeout` with no request under way. */
  async waitFor<T>(page: T | Promise<T>): Promise<T> {
    this.#timer = startTimer(this.endpoint.source.http.timeout, () => {
      if (this.#underWay === 0) this.scope.end(new TimeLimitError());
    });
    try {
      const result = await abortable(Promise.resolve(page), this.scope.signal);
      this.#checkErrorsSeen();
      return result;
    } catch (error) {
      this.#checkErrorsSeen();
      throw error;
    } finally {
      clearTimeout(this.#timer);
      this.#timer = undefined;
      this.#firstAsked.clear();
    }
  }

  /** Code such as `body.rows ?? []` would take an error answer for an empty window. */
  #checkErrorsSeen(): void {
    for (const { status, url, body } of this.#unseen) {
      const { dataset, source } = this.endpoint;
      const says = dataset.redact(`${new URL(url).pathname}${source.redact ? '' : `: ${body}`}`);
      throw new Failure('failed', `HTTP ${status} for ${excerpt(says)}`, { status });
    }
  }

  /** Ends the window when one request has been repeated for `http.timeout`, as for a job that never finishes. */
  #limitPolling(request: string): void {
    const now = performance.now();
    const since = this.#firstAsked.get(request) ?? now;
    this.#firstAsked.set(request, since);
    if (now - since <= this.endpoint.source.http.timeout) return;
    const message = `\`fetch\` timed out: it has repeated one request for ${formatDuration(Math.round(now - since))}`;
    this.scope.end(new Failure('timeout', `${message}. Raise http.timeout to wait longer`));
  }

  #responseOf(answer: HttpAnswer): Response {
    const { status, url, body } = answer;
    const { 'content-encoding': _undone, 'content-length': _packedSize, ...headers } = answer.headers;
    const response = new Response(WITHOUT_BODY.includes(status) ? null : (body as Uint8Array<ArrayBuffer>), {
      status,
      headers,
    });
    if (status >= 400) this.#unseen.add(answer);
    const seen = <T>(value: T) => {
      this.#unseen.delete(answer);
      return value;
    };
    return Object.defineProperties(response, {
      url: { value: url },
      status: { get: () => seen(status) },
      ok: { get: () => seen(status < 300) },
      json: { value: async () => parseForCode(await response.text()) },
    });
  }
}

/** Leaves out the `text/plain` that `Request` gives a text body, so that a type in `http.headers` holds. */
function headersOf(request: Request, init: RequestInit | undefined): Record<string, string> {
  const headers = new Headers(typeof init?.body === 'string' && init.headers === undefined ? {} : request.headers);
  headers.delete('content-length');
  return Object.fromEntries(headers);
}
