import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { completedBy, type MissingRecords, OpenKeyScan, type SettleOptions } from '../../history/open-key-scan.js';
import { type Catalog, inAnyOf, streamIdsOf, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { instant, within } from '../db/sql-values.js';
import { readLedgerBy } from '../ledger/read-ledger.js';
import { readRun } from '../ledger/runs.js';
import { readUnmissed } from './misses.js';
import { nextOpenKeys } from './open-keys.js';
import { loadOpenKeys } from './settling.js';

/** Counts the source's rows that were stored before the run, in the windows that it completed. */
async function countRefetched(db: Db, catalog: Catalog, { source, run }: MissingRecords): Promise<number> {
  const ofSource = new Set(streamIdsOf(catalog, source));
  const ofRun = await readLedgerBy(db, catalog, 'run', [run]);
  const { streams, spans } = completedBy(
    run,
    ofRun.filter(({ stream }) => ofSource.has(stream)),
  );
  const began = (await readRun(db, catalog, run))?.startedAt ?? Infinity;
  let count = 0;
  for (const span of spans) {
    const { rows } = await sql<{ count: number }>`
      select count(*)::float8 as count from ${versionsOf(catalog)}
      where (gone_at is null and source = ${source} and ${within('at', span)})
        and ${inAnyOf(streams)} and seen_at < ${instant(began)}`.execute(db);
    count += rows[0]?.count ?? 0;
  }
  return count;
}

/** Reads every open key into an `OpenKeyScan`, and changes nothing. */
export async function scanOpenKeys(
  db: Db,
  dataset: DatasetConfig,
  catalog: Catalog,
  options: SettleOptions,
  now: number,
) {
  const runStartedAt = (await readRun(db, catalog, options.run))?.startedAt ?? now;
  const scan = new OpenKeyScan(dataset, catalog, options, Math.min(now, runStartedAt));
  let keys = await nextOpenKeys(db, catalog, undefined);
  const anyOpen = keys.length > 0;
  for (; keys.length > 0; keys = await nextOpenKeys(db, catalog, keys.at(-1))) {
    scan.add(await loadOpenKeys(db, catalog, scan.rules, keys));
  }
  const survivors = scan.survivors();
  for (const stream of catalog.streams) {
    const own = survivors.get(stream.id);
    own?.setRows(await readUnmissed(db, catalog, stream, own.spans));
  }
  const counted = [];
  for (const loss of scan.largeLosses()) counted.push({ ...loss, refetched: await countRefetched(db, catalog, loss) });
  return { ...scan.finish(counted), anyOpen, runStartedAt, catalog };
}
