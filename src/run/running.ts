import type { HttpClients } from '../http/clients.js';
import type { PagingHabits } from '../model/ledger.js';
import type { Session } from './session.js';
import type { Tally } from './tally.js';

/** A run under way. */
export interface Running extends Session {
  readonly id: number;
  /** When it began. Time after this is neither covered nor a gap. */
  readonly now: number;
  readonly clients: HttpClients;
  readonly tally: Tally;
  /** Sources that have given an answer with rows that fit the config. */
  readonly fitting: Set<string>;
  /** Streams that are down or block, by label. They are asked nothing more. */
  readonly leftAlone: Set<string>;
  /** What each source's pages have been seen to do, by its name. */
  readonly habits: ReadonlyMap<string, PagingHabits>;
  /** Tells how much of the present stream's work is done, from 0 to 1. */
  progress(share: number): void;
}
