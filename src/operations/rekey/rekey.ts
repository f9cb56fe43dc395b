import type { DatasetConfig } from '../../config/dataset.js';
import type { Clock } from '../../core/clock.js';
import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import { differingFields } from '../../history/collisions.js';
import { lockedCatalog } from '../../store/catalog/catalog.js';
import { adoptIdentity, registerSources } from '../../store/catalog/register.js';
import { upgrade } from '../../store/catalog/upgrade.js';
import type { Database, Db } from '../../store/db/database.js';
import { type DatasetWrite, lockDataset, planFreely, writeOnce } from '../../store/db/transaction.js';
import {
  countRecords,
  countThinnedAnswers,
  findRegrouped,
  regroup,
  voidThinnedAnswers,
} from '../../store/versions/rebuild.js';
import { redactRawRecords } from '../../store/versions/redact-stored.js';
import { findEmptyKeyFields, rederive } from '../../store/versions/rederive.js';
import { createRowMakers } from '../../store/versions/row-makers.js';
import { describeKey } from '../../store/wording.js';
import type { Regrouped, RekeyResult } from '../results.js';

/** Carries a dry run's result out of the transaction, which it rolls back. */
class DryRun extends Error {
  constructor(readonly result: RekeyResult) {
    super('dry run');
  }
}

async function describe(write: DatasetWrite, dataset: DatasetConfig, how: 'merge' | 'part'): Promise<Regrouped> {
  const { count, examples } = await findRegrouped(write, how);
  const makerOf = createRowMakers(dataset, write.catalog);
  const inWords = (group: (typeof examples)[number]) => {
    const rows = group.map(({ raw, stream }) => makerOf(stream).comparable(raw));
    const keys = [...new Set(rows.map((row) => describeKey(dataset.key, row)))].join(' | ');
    if (how === 'part') return keys;
    const differing = differingFields(rows);
    return `${keys}: ${differing.length > 0 ? `rows that differ in ${differing.join(', ')}` : 'equal rows'}`;
  };
  return { count, examples: examples.map((group) => dataset.redact(inWords(group))) };
}

async function rebuild(locked: DatasetWrite, dataset: DatasetConfig, dryRun: boolean): Promise<RekeyResult> {
  const { tx } = locked;
  await registerSources(locked, dataset);
  const write = { ...locked, catalog: await lockedCatalog(tx, dataset.name) };
  await redactRawRecords(write, dataset);
  const { before, merged, parted } = await planFreely(tx, async () => {
    await rederive(write, dataset, false);
    const [empty] = await findEmptyKeyFields(write, dataset);
    if (empty) {
      throw new UsageError(
        `No stored record has a readable \`${empty}\`. Check its name and type in \`key\` and \`fields\`.`,
      );
    }
    return {
      before: await countRecords(write),
      merged: await describe(write, dataset, 'merge'),
      parted: await describe(write, dataset, 'part'),
    };
  });
  const voided = await planFreely(tx, () => voidThinnedAnswers(write, dataset, write.stamp));
  await regroup(write, dataset);
  await adoptIdentity(write, dataset, true);
  const after = await planFreely(tx, () => countRecords(write));
  const thinned = await countThinnedAnswers(write);
  const message = `${thinned} stored answers had rows that were equal under the old config, of which one was kept.`;
  const remedy =
    voided === thinned
      ? phrase`Their time counts as not fetched. Run ${backfill()} to get the others.`
      : phrase`If the new config tells such rows apart, run ${backfill('--refetch')} to get the others.`;
  return {
    dataset: dataset.name,
    dry_run: dryRun,
    records: { before: before.records, after: after.records },
    shared_keys: { before: before.sharedKeys, after: after.sharedKeys },
    merged,
    parted,
    warnings: thinned > 0 ? [{ code: 'refetch_advised', message, remedy }] : [],
  };
}

/** Rebuilds a dataset from its stored raw records under the present config, in one transaction. Sends nothing. */
export async function rekey(
  database: Database,
  dataset: DatasetConfig,
  clock: Clock,
  { dryRun = false }: { readonly dryRun?: boolean | undefined } = {},
): Promise<RekeyResult> {
  const lock = async (tx: Db) => {
    const held = await lockDataset(tx, dataset.name, clock.now());
    if (held) return held;
    throw new UsageError(
      `The database at ${database.label} has no dataset ${dataset.name}, so there is nothing to rekey.`,
    );
  };
  return writeOnce(database, clock, lock, async (tx, held) => {
    const write = await upgrade({ ...held, tx, catalog: await lockedCatalog(tx, dataset.name) }, dataset);
    const result = await rebuild(write, dataset, dryRun);
    if (dryRun) throw new DryRun(result);
    return result;
  }).catch((error: unknown) => {
    if (error instanceof DryRun) return error.result;
    throw error;
  });
}
