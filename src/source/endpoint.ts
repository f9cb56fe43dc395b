import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Emit } from '../core/events.js';
import type { HttpClient } from './http/client.js';

/** A source's config with the client that reaches it. */
export interface Endpoint {
  readonly dataset: DatasetConfig;
  readonly source: SourceConfig;
  readonly client: HttpClient;
  readonly emit: Emit;
  /** Ends the reading of a large file. */
  readonly signal?: AbortSignal | undefined;
  /** Waits before a page is tried again. */
  readonly sleep: (ms: number) => Promise<void>;
  /** For the jitter of that wait. */
  readonly random?: (() => number) | undefined;
}
