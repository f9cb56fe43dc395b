import type { HttpAnswer, Overflow } from './client.js';
import type { HeaderMap } from './wire.js';

/** A request as the client's layers pass it on. It comes from the caller, from a rendered page, or from the client itself. */
export interface HttpCall {
  readonly purpose: 'records' | 'page_part' | 'warm_up' | 'login' | 'robots';
  readonly url: URL;
  readonly method: string;
  readonly headers?: HeaderMap;
  readonly body?: Buffer;
  readonly foundAt?: URL;
  /** A module made the request, so its URL and headers go as they are written. */
  readonly isFromCode?: boolean;
  /** Statuses besides 2xx that are an answer. */
  readonly answers?: readonly number[];
  readonly retryTimeouts?: boolean;
  /** See `HttpRequest.sendOnce`. */
  readonly sendOnce?: boolean;
  readonly overflow?: Overflow | undefined;
  readonly signal: AbortSignal;
}

/** One try of a call. The lower layers record here what the retry layer needs to know after a failure. */
export interface CallAttempt {
  readonly proxy: URL | undefined;
  /** The last request got as far as the server. */
  sent?: boolean;
  /** Some request of this try was written to a connection, so the server may have acted on it. */
  started?: boolean;
  /** The host is held back for as long as it asked, so a retry needs no wait of its own. */
  held?: boolean;
  /** The host said "slow down", for the nth time since its last good answer. */
  throttles?: number;
  /** Which login the last request went with. */
  login?: number;
}

export type Send = (call: HttpCall, attempt: CallAttempt) => Promise<HttpAnswer>;

/** Sends a call until it has an answer that `read` takes. */
export type Fetch = <T>(call: HttpCall, read: (answer: HttpAnswer) => T | Promise<T>) => Promise<T>;

export const CLIENT_ERRORS = Array.from({ length: 100 }, (_, i) => 400 + i);

/** The method and URL for logs, without a user name or password. */
export const labelOf = ({ method, url }: HttpCall): string => `${method} ${url.origin}${url.pathname}${url.search}`;
