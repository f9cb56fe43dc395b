import { sql } from 'kysely';
import type { SourceConfig } from '../../config/dataset.js';
import type { Learned } from '../../core/ledger.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import type { DatasetWrite } from '../db/transaction.js';

export async function readSourceState(db: Db, catalog: Catalog, source: SourceConfig) {
  const stored = await db
    .selectFrom('backfill_store.sources')
    .select(['fingerprint', 'learned'])
    .where('dataset', '=', catalog.id)
    .where('name', '=', source.name)
    .executeTakeFirst();
  const learned: Learned = JSON.parse(stored?.learned ?? '{}');
  if (!stored || stored.fingerprint === source.fingerprint) return { sameQuery: true, hasCoverage: null, learned };
  const { rows } = await sql`
    select from backfill.windows
    where dataset = (select name from backfill_store.datasets where id = ${catalog.id}) and source = ${source.name}
      and not voided and outcome in ('complete', 'accepted')
    limit 1`.execute(db);
  return { sameQuery: false, hasCoverage: rows.length > 0, learned };
}

export async function adoptQuery(
  { tx, catalog }: DatasetWrite,
  source: SourceConfig,
  keepCoverage: boolean,
): Promise<void> {
  const adopted = await tx
    .updateTable('backfill_store.sources')
    .set({ fingerprint: source.fingerprint, ...(keepCoverage ? {} : { epoch: sql`epoch + 1`, learned: '{}' }) })
    .where('dataset', '=', catalog.id)
    .where('name', '=', source.name)
    .where('fingerprint', '<>', source.fingerprint)
    .returning('id')
    .executeTakeFirst();
  if (!adopted || keepCoverage) return;
  const streams = catalog.streams.filter((stream) => stream.source === adopted.id).map(({ id }) => id);
  await tx
    .deleteFrom('backfill_store.misses')
    .where('dataset', '=', catalog.id)
    .where((eb) => eb('stream', '=', eb.fn.any(eb.val(streams))))
    .execute();
}

export async function remember({ tx, catalog }: DatasetWrite, source: SourceConfig, learned: Learned): Promise<void> {
  await tx
    .updateTable('backfill_store.sources')
    .set({ learned: JSON.stringify(learned) })
    .where('dataset', '=', catalog.id)
    .where('name', '=', source.name)
    .execute();
}
