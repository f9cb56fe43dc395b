import { Failure } from '../../core/failure.js';
import type { Endpoint } from '../endpoint.js';
import { backoffAfter } from '../http/retry.js';
import type { WindowRequest } from '../source.js';

/** This many 429s use up no retry, as for a single request. */
const FREE_THROTTLES = 10;

/** Counts the failures of requests that cannot be sent twice. Each page has `http.retries`, however often its window starts. */
export class PageRetries {
  readonly #failures = new Map<number, Failure[]>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: WindowRequest,
  ) {}

  /** Waits until the page may be tried again, or throws. */
  async waitAfter(failure: Failure, page: number): Promise<void> {
    const { kind, message, details } = failure;
    if (!details.retryable || (kind === 'timeout' && this.request.retryTimeouts === false)) throw failure;
    const failures = [...(this.#failures.get(page) ?? []), failure];
    this.#failures.set(page, failures);
    const throttles = failures.filter((each) => each.details.status === 429).length;
    const retries = failures.length - Math.min(throttles, FREE_THROTTLES);
    const { http } = this.endpoint.source;
    if (retries > http.retries) {
      if (failures.length === 1) throw failure;
      throw new Failure(kind, `page ${page} failed in ${failures.length} readings of the window: ${message}`, details);
    }
    await this.endpoint.sleep(backoffAfter(retries, http, this.endpoint.random ?? Math.random));
  }
}
