import type { DatasetConfig } from '../config/dataset.js';
import type { Clock } from '../core/clock.js';
import type { CommandTarget } from '../core/command-line.js';
import type { Emit } from '../core/events.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Budget } from '../source/http/budget.js';
import type { HttpClients } from '../source/http/clients.js';
import type { Pacer } from '../source/http/pacer.js';
import type { Sources } from '../source/open-sources.js';
import type { Store } from '../store/store.js';
import type { Spending } from './budget/spending.js';
import type { DetailFailures } from './detail-failures.js';
import type { Dispatcher } from './dispatcher.js';
import type { CatalogueEndings } from './strategies/endings.js';
import type { Tally } from './tally.js';

/** What every operation that asks a source works with. */
export interface DatasetContext {
  readonly dataset: DatasetConfig;
  readonly store: Store;
  readonly clock: Clock;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly emit: Emit;
  /** On abort, the command rejects with the signal's reason. What was committed stays. */
  readonly signal: AbortSignal;
  /** The flags that recommended commands carry. */
  readonly target?: CommandTarget | undefined;
  /** Where an archive's windows are fetched, if not in this process. */
  readonly dispatcher?: Dispatcher;
  /** The run reads detail pages again, also those that are stored. */
  readonly rereadsDetails?: boolean | undefined;
  /** Set where several datasets share one budget. */
  readonly budget?: Budget | undefined;
  /** Keeps each host's pace across the steps of one call, and across a project's datasets. */
  readonly localPacer?: Pacer | undefined;
  /** Stands in for the network, as in the simulation. */
  readonly clients?: HttpClients;
}

export type BudgetedContext = DatasetContext & { readonly budget: Budget };

/** A run under way. */
export interface RunContext extends DatasetContext {
  readonly id: number;
  /** When the run began. Time after this is neither covered nor a gap. */
  readonly now: number;
  readonly sources: Sources;
  readonly tally: Tally;
  readonly budget: Budget;
  readonly spending: Spending;
  /** The names of the sources that have given rows which fit the config. */
  readonly fitting: Set<string>;
  /** The names of the sources whose rows fitted the config in earlier runs. */
  readonly fitted: ReadonlySet<string>;
  /** The labels of the streams that are down or blocked. They are asked nothing more. */
  readonly stopped: Set<string>;
  /** What each source's pages have been seen to do, by its name. */
  readonly habits: ReadonlyMap<string, PagingHabits>;
  /** How the pages of each catalogue ended when it was last read. */
  readonly endings: CatalogueEndings;
  /** The detail pages that did not come, by the id of the answer whose rows they belong to. */
  readonly detailFailures: Map<number, DetailFailures>;
  /** Reports how much of the present stream's work is done, from 0 to 1. At 1, the next stream begins. */
  progress(share: number): void;
}
