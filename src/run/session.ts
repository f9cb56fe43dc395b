import type { Dataset } from '../config/dataset.js';
import type { Clock } from '../model/clock.js';
import type { Emit } from '../model/events.js';
import type { Store } from '../store/store.js';
import type { Dispatcher } from './dispatcher.js';

/** What every command that asks a source works with. */
export interface Session {
  readonly dataset: Dataset;
  readonly store: Store;
  readonly clock: Clock;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly emit: Emit;
  /** On abort, the command rejects with the signal's reason. What was committed stays. */
  readonly signal: AbortSignal;
  /** Where an archive's windows are fetched, if not in this process. */
  readonly dispatcher?: Dispatcher;
}
