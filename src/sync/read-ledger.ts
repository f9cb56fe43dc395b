import type { SourceConfig } from '../config/dataset.js';
import type { LedgerEntry } from '../core/ledger.js';
import { withTrustedTimes } from '../coverage/answer-times.js';
import type { Store } from '../store/store.js';
import type { Stream } from './stream.js';
/** A stream's ledger, with times that a wrong clock cannot have pushed into the future. */
export const readLedger = async (store: Store, { name }: Stream, now: number): Promise<LedgerEntry[]> =>
  withTrustedTimes(await store.ledger(name), now);

/** As `readLedger`, for all the streams of a source in one read. */
export async function readLedgers(store: Store, source: SourceConfig, now: number) {
  const ledgers = await store.ledgers(source);
  return ({ name }: Pick<Stream, 'name'>): LedgerEntry[] => withTrustedTimes(ledgers.get(name.partition) ?? [], now);
}
