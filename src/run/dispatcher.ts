import type { Source } from '../config/dataset.js';
import type { WindowJob, WindowResult } from './fetch-window.js';

/** Has windows fetched and stored elsewhere. Planning and judging stay with the run, so the evidence holds across machines. */
export interface Dispatcher {
  /** How many windows of this source are worth having under way now. */
  capacity(source: Source): number;
  fetch(job: WindowJob, signal: AbortSignal): Promise<WindowResult>;
  /** The requests that its windows have taken so far. */
  requests(): number;
}
