// The functions that a source's module may export, or that a config in the library may hold.

// biome-ignore lint/suspicious/noExplicitAny: only the user's code knows these shapes
type Unchecked = any;

export interface FetchContext<Options = Unchecked> {
  /** The window's bounds as `window` spells them. These four are empty for a catalogue. */
  readonly from: string;
  readonly to: string;
  /** The window's first instant, in ISO 8601. */
  readonly start: string;
  /** The first instant after the window. */
  readonly end: string;
  readonly partition: Readonly<Record<string, string>>;
  readonly options: Options;
  /** Aborts when the window times out or the run stops. */
  readonly signal: AbortSignal;
  /** As the global `fetch`, with the source's pace, robots.txt, retries, headers and auth. */
  readonly fetch: typeof fetch;
}

export interface FetchedPage {
  readonly records: readonly object[];
  /** The source's own number of rows in the whole window. */
  readonly total?: number | null | undefined;
  /** True, or the reason, if the source says that it left rows out. */
  readonly cut?: boolean | string | null | undefined;
}

export type FetchResult = readonly object[] | FetchedPage;

/** Gives the records of one window, at once or page by page. */
export type FetchFunction<Options = Unchecked> = (
  context: FetchContext<Options>,
) => FetchResult | Promise<FetchResult> | AsyncIterable<FetchResult>;

export interface SourceRequest {
  method: string;
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | undefined;
}

/** Gives the request to send. It is called for every try. */
export type RequestFunction<Options = Unchecked> = (
  request: SourceRequest,
  context: { readonly options: Options },
) => SourceRequest | Promise<SourceRequest>;

export type TransformResult = object | readonly object[] | null;

/** Makes a served record into one record, several or none. */
export type TransformFunction<Served = Unchecked> = (record: Served) => TransformResult | Promise<TransformResult>;
