import type { LedgerEntry } from '../core/ledger.js';
import { withTrustedTimes } from '../coverage/answer-times.js';
import type { Store } from '../store/store.js';
import type { Stream } from './stream.js';
/** A stream's ledger, with times that a wrong clock cannot have pushed into the future. */
export const readLedger = async (store: Store, { name }: Stream, now: number): Promise<LedgerEntry[]> =>
  withTrustedTimes(await store.ledger(name), now);
