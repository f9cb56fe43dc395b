import type { Pacer } from '../http/pacer.js';
import type { WindowJob, WindowResult } from './fetch-window.js';

/** Has windows fetched and stored elsewhere. Planning and judging stay with the run, so the evidence holds across machines. */
export interface Dispatcher {
  /** For the requests that the run sends itself. */
  readonly pacer: Pacer;
  /** How many there are now. */
  workers(): number;
  fetch(job: WindowJob, signal: AbortSignal): Promise<WindowResult>;
  /** The requests that its windows have taken so far. */
  requests(): number;
}
