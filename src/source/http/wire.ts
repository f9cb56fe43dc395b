export type HeaderMap = Readonly<Record<string, string>>;

export interface Outgoing {
  readonly url: URL;
  readonly method: string;
  readonly headers: HeaderMap;
  readonly body: Buffer | undefined;
  readonly proxy: URL | undefined;
  /** Refuse a name that turns out, on connecting, to have an address that is not public. */
  readonly publicOnly: boolean;
  /** Also ends the body, and frees its connection. */
  readonly signal: AbortSignal;
  /** The signal aborts after this long at the latest. */
  readonly timeout: number;
  /** Called as the request goes out, or as near to that as can be told. */
  onStart(): void;
  /** Called once there is reason to think that the request reached the server. */
  onSent(): void;
}

export interface Incoming {
  readonly status: number;
  /** Names in lower case. */
  readonly headers: HeaderMap;
  readonly setCookies: readonly string[];
  /** Still in the `content-encoding` that `headers` names. */
  readonly body: AsyncIterable<Uint8Array>;
}

/** Sends one request as it is: no redirect, retry, cookie or time limit. */
export interface Wire {
  /** Sent unless the request has its own. */
  readonly defaultHeaders: HeaderMap;
  send(request: Outgoing): Promise<Incoming>;
  close(): Promise<void>;
}

export const ROBOTS_NAME = 'backfill';
