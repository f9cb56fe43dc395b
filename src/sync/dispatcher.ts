import type { Pacer } from '../source/http/pacer.js';
import type { FetchTask, StoredAnswer } from './fetch-task.js';

/** Has windows fetched and stored elsewhere. Planning and judging stay with the run, so the evidence holds across machines. */
export interface Dispatcher {
  /** For the requests that the run sends itself. */
  readonly pacer: Pacer;
  /** How many there are now. */
  workers(): number;
  fetch(job: FetchTask, signal: AbortSignal): Promise<StoredAnswer>;
  /** The requests that its windows have taken so far. */
  requests(): number;
}
