import { sql } from 'kysely';
import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { changedParts, type Fingerprint, fingerprintOf, storable } from '../../config/fingerprint.js';
import type { Learned } from '../../core/ledger.js';
import { type Catalog, findSource, streamIdsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import type { DatasetWrite } from '../db/transaction.js';
import { markInherited } from '../versions/inherited.js';
import { WITH_FINDINGS, WITH_STREAM } from './answer-joins.js';

/** `changed` names the parts of the fingerprint that differ. `hasCoverage` is looked up only if there are any. */
export async function readSourceState(db: Db, catalog: Catalog, dataset: DatasetConfig, source: SourceConfig) {
  const id = findSource(catalog, source.name)?.id ?? 0;
  const stored = await db
    .selectFrom('backfill_store.sources')
    .select(['fingerprint', 'learned'])
    .where('dataset', '=', catalog.id)
    .where('id', '=', id)
    .executeTakeFirst();
  const learned: Learned = JSON.parse(stored?.learned ?? '{}');
  const changed = stored ? changedParts(JSON.parse(stored.fingerprint), fingerprintOf(dataset, source)) : [];
  if (!stored || changed.length === 0) return { changed, hasCoverage: false, learned };
  const { rows } = await sql`
    select from backfill_store.answers a ${WITH_STREAM} ${WITH_FINDINGS}
    where a.dataset = ${catalog.id} and s.id = ${id} and a.epoch = s.epoch and outcome in ('complete', 'accepted')
    limit 1`.execute(db);
  return { changed, hasCoverage: rows.length > 0, learned };
}

const updateSource = ({ tx, catalog }: DatasetWrite, name: string) =>
  tx.updateTable('backfill_store.sources').where('dataset', '=', catalog.id).where('name', '=', name);

async function storeFingerprint(write: DatasetWrite, name: string, fingerprint: Fingerprint): Promise<void> {
  const text = JSON.stringify(storable(fingerprint));
  await updateSource(write, name)
    .set({ fingerprint: text })
    .where(sql<boolean>`fingerprint <> ${text}::text::jsonb`)
    .execute();
}

export async function forgetMisses({ tx, catalog }: DatasetWrite, source: number): Promise<void> {
  await tx
    .deleteFrom('backfill_store.misses')
    .where('dataset', '=', catalog.id)
    .where((eb) => eb('stream', '=', eb.fn.any(eb.val(streamIdsOf(catalog, source)))))
    .execute();
}

/**
 * Stores the config's fingerprint. If a part has changed and the coverage is not kept, the ledger is void and the rows
 * count as those of another query. Gives true if so.
 */
export async function adoptQuery(
  write: DatasetWrite,
  dataset: DatasetConfig,
  source: SourceConfig,
  keepCoverage: boolean,
): Promise<boolean> {
  const { changed } = await readSourceState(write.tx, write.catalog, dataset, source);
  await storeFingerprint(write, source.name, fingerprintOf(dataset, source));
  const stored = findSource(write.catalog, source.name);
  if (!stored || changed.length === 0 || keepCoverage) return false;
  await updateSource(write, source.name).set({ epoch: sql`epoch + 1`, learned: '{}' }).execute();
  await forgetMisses(write, stored.id);
  await markInherited(write, stored.id);
  return true;
}

export async function noteFilesElsewhere(write: DatasetWrite, name: string): Promise<void> {
  await updateSource(write, name).set({ files_elsewhere: true }).where('files_elsewhere', '=', false).execute();
}

export async function remember(write: DatasetWrite, source: SourceConfig, learned: Learned): Promise<void> {
  await updateSource(write, source.name)
    .set({ learned: JSON.stringify(learned) })
    .execute();
}
