import type { DatasetConfig } from '../../config/dataset.js';
import { withNamedAnswers } from '../../coverage/fold.js';
import type { FieldsOf } from '../../history/pair.js';
import type { ConfigRules } from '../../history/rules.js';
import { decideKeys, type OpenKeys, type SettlingContext, streamsWithEvidence } from '../../history/settle.js';
import type { Version } from '../../history/version.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import type { DatasetWrite } from '../db/transaction.js';
import { readFoldedLedger, readLedgerBy } from '../ledger/read-ledger.js';
import { deleteMisses, settleMisses } from './misses.js';
import { applyEdits, type LoadedMiss, type LoadedVersion, loadKeys, readRaws } from './open-keys.js';
import { createRowMakers } from './row-makers.js';

export async function loadOpenKeys(
  db: Db,
  catalog: Catalog,
  rules: ConfigRules,
  hashes: readonly string[],
): Promise<OpenKeys> {
  const keys = await loadKeys(db, catalog, hashes);
  return { keys, ledger: await readEvidence(db, catalog, keys.flat(), streamsWithEvidence(keys, rules)) };
}

/** The folded ledger, with the answers behind the misses and the runs that brought the rows which are not shown. */
async function readEvidence(db: Db, catalog: Catalog, rows: readonly LoadedVersion[], streams: readonly number[]) {
  if (streams.length === 0) return [];
  const missedBy = new Set(rows.flatMap(({ misses }) => misses.map(({ answer }) => answer)));
  const runs = new Set(rows.filter(({ gone, state }) => !gone && state !== 'current').map(({ run }) => run));
  const named = [
    ...(await readLedgerBy(db, catalog, 'run', [...runs])).filter(({ answer }) => !missedBy.has(answer)),
    ...(await readLedgerBy(db, catalog, 'id', [...missedBy])),
  ];
  return withNamedAnswers(await readFoldedLedger(db, catalog, streams), named);
}

/**
 * Only rows that share a key are compared by their fields, and to read those of all rows would take much memory. So a
 * first try finds the keys whose fields are asked for, and if there are any, a second one has them.
 */
async function withFields<T>(
  { tx, catalog }: DatasetWrite,
  dataset: DatasetConfig,
  open: OpenKeys,
  decide: (fieldsOf: FieldsOf) => T,
): Promise<T> {
  const compared = new Set<string>();
  const decided = decide(({ keyHash }) => {
    compared.add(keyHash);
    return new Map();
  });
  if (compared.size === 0) return decided;
  const raws = await readRaws(
    tx,
    catalog,
    open.keys.flat().filter(({ keyHash }) => compared.has(keyHash)),
  );
  const makerOf = createRowMakers(dataset, catalog);
  const known = new Map<Version, Map<string, string>>();
  return decide((row) => {
    const fields = known.get(row) ?? makerOf(row.streams[0]).comparable(raws.get(row.id) as string);
    known.set(row, fields);
    return fields;
  });
}

/** Reads the keys with these hashes, and writes what `decideKeys` makes of them. */
export async function settleKeys(
  write: DatasetWrite,
  dataset: DatasetConfig,
  hashes: readonly string[],
  context: Omit<SettlingContext, 'index' | 'fieldsOf'>,
) {
  const open = await loadOpenKeys(write.tx, write.catalog, context.rules, hashes);
  const decide = (fieldsOf: FieldsOf) => decideKeys(open, { ...context, index: write.catalog, fieldsOf });
  const { edits, obsoleteMisses, settledMisses, counts, collisions } = await withFields(write, dataset, open, decide);
  await applyEdits(write, edits);
  await deleteMisses(
    write,
    obsoleteMisses.map(([, miss]) => (miss as LoadedMiss).address),
  );
  await settleMisses(
    write,
    settledMisses.map(([, miss]) => (miss as LoadedMiss).address),
  );
  return { counts, collisions };
}
