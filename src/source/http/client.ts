import type { ByteFile } from '../large/byte-file.js';
import type { SizeLimits } from '../large/size-limits.js';
import type { Spool } from '../large/spool.js';

/** Where a body may go that is too large for memory. */
export interface Overflow {
  readonly spool: Spool;
  readonly limits: SizeLimits;
  /** Whether the answer can be read in parts. Its `body` is only the start. */
  takes(start: HttpAnswer): boolean;
}

export interface HttpRequest {
  readonly url: string;
  readonly method: string;
  readonly body?: { readonly contentType: string; readonly text: string };
  /** What a module's own request has in place of `body`. */
  readonly fromCode?: {
    readonly headers: Readonly<Record<string, string>>;
    readonly body: Buffer | undefined;
    readonly signal: AbortSignal;
  };
  /** The URL of the answer in which this link was found, where the config did not spell it. */
  readonly foundAt?: string;
  /** Statuses besides 2xx that are an answer here, and go to the reader. */
  readonly answers?: readonly number[];
  /** False where the caller would rather narrow the window after a timeout. */
  readonly retryTimeouts?: boolean;
  /**
   * The server keeps the position (a scroll id), so a second send would skip a page. Any failure after the request may
   * have reached the server is thrown at once, with no backoff. It is retryable unless it halts or is `too_large`.
   */
  readonly sendOnce?: boolean;
  readonly overflow?: Overflow | undefined;
  /** Load it in the browser, and answer with the page as its scripts left it. `records` is the selector to wait for. */
  readonly render?: { readonly records: string | undefined };
}

export interface HttpAnswer {
  /** After redirects. */
  readonly url: string;
  readonly status: number;
  /** Names in lower case. A rendered page's content type says UTF-8. */
  readonly headers: Readonly<Record<string, string>>;
  /** With its content encoding undone. It is whole, unless there is a `file`. */
  readonly body: Buffer;
  /** The whole of a large body, where the request has an `overflow`. */
  readonly file?: ByteFile;
}

/** One source's way to the network: paced, retried, authenticated. */
export interface HttpClient {
  /**
   * Gives what `read` makes of the answer, or throws a `Failure`. `read` throws a retryable `Failure` for a body that it
   * cannot use, which is then tried again like a fault of the network.
   */
  fetch<T>(request: HttpRequest, read: (answer: HttpAnswer) => T | Promise<T>): Promise<T>;
  /** The rendered page, and again after each scroll that changed it. Ends when scrolling brings nothing more. */
  scroll(request: HttpRequest): AsyncIterable<HttpAnswer>;
}
