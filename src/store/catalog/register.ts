import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { fingerprintOf, storable } from '../../config/fingerprint.js';
import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import type { Db } from '../db/database.js';
import { cleanText, instant, recordset } from '../db/sql-values.js';
import { type DatasetWrite, type Lock, lockDataset, planFreely, takeIds } from '../db/transaction.js';
import { yieldRunsView } from '../ledger/runs-view.js';
import { adoptQuery, forgetMisses, noteFilesElsewhere, readSourceState } from '../ledger/sources.js';
import { recordFit } from '../versions/fit.js';
import { findRegrouped, regroup } from '../versions/rebuild.js';
import { redactStored } from '../versions/redact-stored.js';
import { changesHashes, rederive, reopenServedRows, retype } from '../versions/rederive.js';
import { type Catalog, findSource, lockedCatalog, versionsOf } from './catalog.js';
import { storeDescription } from './describe.js';
import { changedSettings, identityOf } from './identity.js';
import { ensureLateIndexes, mayIndexLate } from './late-indexes.js';
import { upgrade } from './upgrade.js';
import { createViews, updateViews } from './views.js';

/** Makes the dataset's row, its partition and its views, unless they are there. */
export async function lockOrCreateDataset(tx: Db, dataset: DatasetConfig, now: number): Promise<Lock> {
  for (;;) {
    const lock = await lockDataset(tx, dataset.name, now);
    if (lock) return lock;
    const created = await tx
      .insertInto('backfill_store.datasets')
      .values({ name: dataset.name, clock: instant(now - 1), identity: JSON.stringify(identityOf(dataset)) })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .executeTakeFirst();
    if (!created) continue;
    await createPartition(tx, created.id);
    await yieldRunsView(tx, dataset.name);
    await createViews(tx, dataset.name, dataset.fields);
  }
}

/**
 * Attaching a table, unlike creating it in place, does not wait for those who read other datasets.
 * `fill` runs before it has any index, which is the quick way to load it.
 */
export async function createPartition(tx: Db, id: number, fill?: () => Promise<void>): Promise<void> {
  await sql`create table ${versionsOf({ id })} (like backfill_store.versions)`.execute(tx);
  await fill?.();
  await sql`
    alter table backfill_store.versions attach partition ${versionsOf({ id })} for values in (${sql.lit(id)})
  `.execute(tx);
}

/** Records the config's identity as that of the stored rows. */
export async function adoptIdentity(write: DatasetWrite, dataset: DatasetConfig, rowsChanged: boolean): Promise<void> {
  const { tx, catalog } = write;
  const identity = identityOf(dataset, catalog.identity);
  await tx
    .updateTable('backfill_store.datasets')
    .set({ identity: JSON.stringify(identity), revision: catalog.revision + Number(rowsChanged) })
    .where('id', '=', catalog.id)
    .execute();
  for (const { id, name, fit } of catalog.sources) {
    const [was, is] = [catalog.identity, identity].map(({ sources }) => JSON.stringify(sources[name]?.map));
    if (was !== is && fit === 'fits') await recordFit(write, id, 'unchecked');
    const source = dataset.sources.find((each) => each.name === name);
    const stored = catalog.identity.sources[name];
    if (source?.hasWindows && stored && stored.time !== source.time) {
      // Nothing shows yet that the source filters on the new field.
      await noteFilesElsewhere(write, name);
      await forgetMisses(write, id);
    }
  }
  await updateViews(tx, dataset.name, catalog.identity.fields, dataset.fields);
}

/**
 * Whether a change alters identities depends on the rows, so they are asked. After a run has stopped for a misfit, the
 * change that it asked for needs no `rekey`, as long as no records merge or part.
 */
async function adoptChange(write: DatasetWrite, dataset: DatasetConfig, changed: readonly string[]): Promise<void> {
  const { tx, catalog } = write;
  const isCorrection = !changed.includes('key') && catalog.sources.some(({ fit }) => fit === 'stopped');
  const regroups = async (how: 'merge' | 'part') => (await findRegrouped(write, how)).count > 0;
  const isAllowed = await planFreely(
    tx,
    async () =>
      (await rederive(write, dataset, !isCorrection)) &&
      !(isCorrection && ((await regroups('merge')) || (await regroups('part')))),
  );
  if (!isAllowed) {
    throw new UsageError(
      phrase`The change to ${changed.map((name) => `\`${name}\``).join(' and ')} alters the identity of records stored in ${dataset.name}. Run ${backfill('rekey')} to rebuild them (\`--dry-run\` shows what would merge or part), or undo the change.`,
    );
  }
  if (isCorrection && (await planFreely(tx, () => changesHashes(write)))) await regroup(write, dataset);
  else await planFreely(tx, () => retype(write));
}

/** Gives true if the sources that were there before now rank in another order. */
export async function registerSources({ tx, catalog }: DatasetWrite, dataset: DatasetConfig): Promise<boolean> {
  const listed = dataset.sources.map(({ name }) => name);
  const ranked = [...listed, ...catalog.sources.map(({ name }) => name).filter((name) => !listed.includes(name))];
  for (const [rank, name] of ranked.entries()) {
    const stored = findSource(catalog, name);
    const source = dataset.sources[rank];
    const id = stored?.id ?? (await takeIds(tx, catalog.id));
    if (stored?.rank !== rank) {
      await tx
        .insertInto('backfill_store.sources')
        .values({
          dataset: catalog.id,
          id,
          name,
          rank,
          fingerprint: JSON.stringify(source ? storable(fingerprintOf(dataset, source)) : {}),
          fit: 'unchecked',
        })
        .onConflict((conflict) => conflict.columns(['dataset', 'id']).doUpdateSet({ rank }))
        .execute();
    }
    const known = new Set(catalog.streams.filter((stream) => stream.source === id).map(({ partition }) => partition));
    const added = source?.partitions.filter(({ label }) => !known.has(label)) ?? [];
    if (added.length === 0) continue;
    const first = await takeIds(tx, catalog.id, added.length);
    const streams = added.map(({ label, values }, index) => ({
      id: first + index,
      label,
      shown: Object.fromEntries(Object.entries(values).map(([key, text]) => [key, cleanText(dataset.redact(text))])),
    }));
    await sql`
      insert into backfill_store.streams (dataset, id, source, partition, partition_values)
      select ${catalog.id}, id, ${id}, label, shown from ${recordset(streams, 'id int, label text, shown jsonb')}
    `.execute(tx);
  }
  return ranked.filter((name) => findSource(catalog, name)).some((name, rank) => catalog.sources[rank]?.name !== name);
}

/** Brings what is stored about the dataset in line with its config. */
export async function register(tx: Db, lock: Lock, dataset: DatasetConfig): Promise<Catalog> {
  // A first load that was cut off has left them unbuilt.
  if (lock.lastVersionId > 0 || !mayIndexLate(dataset)) await ensureLateIndexes(tx, lock);
  const write = await upgrade({ ...lock, tx, catalog: await lockedCatalog(tx, dataset.name) }, dataset);
  const { identity } = write.catalog;
  const changed = changedSettings(identity, identityOf(dataset, identity));
  if (changed.length > 0) await adoptChange(write, dataset, changed);
  await adoptIdentity(write, dataset, changed.length > 0);
  if (await registerSources(write, dataset)) await planFreely(tx, () => reopenServedRows(write));
  let catalog = await lockedCatalog(tx, dataset.name);
  if (dataset.isReadOnly) return catalog;
  await storeDescription(tx, catalog, dataset);
  if (await redactStored({ ...write, catalog }, dataset)) {
    await adoptIdentity({ ...write, catalog }, dataset, true);
    catalog = await lockedCatalog(tx, dataset.name);
  }
  for (const source of dataset.sources) {
    // This also adopts the parts that the stored fingerprint lacks. Where coverage is at stake, the run decides.
    const { hasCoverage } = await readSourceState(tx, catalog, dataset, source);
    if (!hasCoverage) await adoptQuery({ ...write, catalog }, dataset, source, false);
  }
  return catalog;
}
