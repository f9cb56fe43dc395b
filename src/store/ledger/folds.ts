// Keeps each stream's fold, which spares a run the older part of the ledger. The ledger itself stays whole.

import { group } from 'd3-array';
import { sql } from 'kysely';
import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { type FoldRules, foldFeedLedger, foldLedger } from '../../coverage/fold.js';
import { autoLookback } from '../../coverage/lookback.js';
import type { LatenessBucket } from '../../history/lateness.js';
import { findSource, streamIdsOf } from '../catalog/catalog.js';
import { recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { readLateness } from './lateness.js';
import { encodeFold, readFoldedLedger, type StoredEntry, streamsWithFolds, UNFOLDED_ANSWERS } from './read-ledger.js';

/** A stream is folded once it has this many answers since its last fold. */
export const FOLD_AFTER = 8;
const STREAMS_AT_ONCE = 500;

export function foldRulesOf({ lookback, hasWindows }: SourceConfig, lateness: readonly LatenessBucket[]): FoldRules {
  if (lookback !== 'auto') return { lookback, isAudited: false };
  // A feed's `auto` goes by pages, not by time.
  return { lookback: hasWindows ? autoLookback(lateness) : 0, isAudited: hasWindows };
}

/**
 * The fold of a stream's ledger, or null if none of it may be folded. The stream's latest run stays as it is, since the
 * next one plans from how it ended.
 */
export function foldOf(ledger: readonly StoredEntry[], source: SourceConfig, rules: FoldRules, foldedTo: number) {
  const latestRun = ledger.at(-1)?.run;
  const earlier = ledger.slice(0, ledger.findLastIndex(({ run }) => run !== latestRun) + 1);
  const lastAnswer = earlier.at(-1)?.answer ?? 0;
  const fold = source.isReadToEnd ? foldLedger : foldFeedLedger;
  return lastAnswer > foldedTo ? { lastAnswer, entries: fold(earlier, rules) } : null;
}

async function foldSource({ tx, catalog }: DatasetWrite, source: SourceConfig, id: number): Promise<void> {
  const streams = streamIdsOf(catalog, id);
  const { rows: due } = await sql<{ stream: number; epoch: number; foldedTo: number }>`
    select t.id as stream, s.epoch, coalesce(f.last_answer, 0) as "foldedTo" from ${streamsWithFolds(catalog, streams)},
    lateral (select from ${UNFOLDED_ANSWERS} order by id offset ${sql.lit(FOLD_AFTER - 1)} limit 1) a`.execute(tx);
  if (due.length === 0) return;
  const rules = foldRulesOf(source, await readLateness(tx, catalog, id));
  while (due.length > 0) {
    const some = due.splice(0, STREAMS_AT_ONCE);
    const ids = some.map(({ stream }) => stream);
    const ledgers = group(await readFoldedLedger(tx, catalog, ids), ({ stream }) => stream);
    const folds = some.flatMap(({ stream, epoch, foldedTo }) => {
      const fold = foldOf(ledgers.get(stream) ?? [], source, rules, foldedTo);
      return fold ? [{ stream, epoch, last_answer: fold.lastAnswer, entries: encodeFold(fold.entries) }] : [];
    });
    await sql`
      insert into backfill_store.folds (dataset, stream, epoch, last_answer, entries)
      select ${catalog.id}, u.* from ${recordset(folds, 'stream int, epoch int, last_answer int, entries text')}
      on conflict (dataset, stream) do update
      set (epoch, last_answer, entries) = (excluded.epoch, excluded.last_answer, excluded.entries)`.execute(tx);
  }
}

/** Brings up to date the folds that have fallen behind. */
export async function foldStreams(write: DatasetWrite, dataset: DatasetConfig): Promise<void> {
  for (const source of dataset.sources) {
    const stored = findSource(write.catalog, source.name);
    if (stored) await foldSource(write, source, stored.id);
  }
}

/** To be called by whatever changes old answers or findings. The next run folds the ledger afresh. */
export async function forgetFolds({ tx, catalog }: Pick<DatasetWrite, 'tx' | 'catalog'>): Promise<void> {
  await sql`delete from backfill_store.folds where dataset = ${catalog.id}`.execute(tx);
}
