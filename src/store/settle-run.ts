import type { DatasetConfig } from '../config/dataset.js';
import type { Clock } from '../core/clock.js';
import { CollisionTally } from '../history/collisions.js';
import { readCatalog } from './catalog/catalog.js';
import { maintainIndexes } from './catalog/maintain-indexes.js';
import type { DatasetTransactions } from './dataset-transactions.js';
import type { Database } from './db/database.js';
import { readStamp, retrying } from './db/transaction.js';
import { vacuum } from './db/vacuum.js';
import { countForRun, readRun } from './ledger/runs.js';
import type { RefetchRequest, Settled, SettleOptions } from './store.js';
import { withWindowsOfOrigin } from './versions/filed-elsewhere.js';
import { checkFit, recordFit } from './versions/fit.js';
import { countInherited, inheritedWarnings } from './versions/inherited.js';
import { nextOpenKeys } from './versions/open-keys.js';
import { scanOpenKeys } from './versions/scan-open-keys.js';
import { settleKeys } from './versions/settling.js';
import { collisionWarnings } from './wording.js';

type Scanned = Awaited<ReturnType<typeof scanOpenKeys>>;

/** The store's part in the end of a run. */
export function createSettling(
  database: Database,
  dataset: DatasetConfig,
  clock: Clock,
  { inTurn, write, read, readSource }: DatasetTransactions,
) {
  /** The sources whose ledger this store has voided, until a run has reported it. */
  const voided = new Set<string>();

  /** A scan reads every open key, so it is not repeated while nothing has been written. */
  let latestScan: { readonly of: string; readonly found: Scanned } | undefined;
  const scan = (options: SettleOptions) =>
    read(null, async (tx) => {
      const of = JSON.stringify([options, await readStamp(tx, dataset.name)]);
      if (latestScan?.of === of) return latestScan.found;
      // Another process may have added sources or partitions, whose rows are among those to settle.
      const catalog = await readCatalog(tx, dataset.name);
      if (!catalog) return null;
      latestScan = { of, found: await scanOpenKeys(tx, dataset, catalog, options, clock.now()) };
      return latestScan.found;
    });

  async function refetchRequests(options: SettleOptions): Promise<RefetchRequest[]> {
    const found = await scan(options);
    if (!found?.anyOpen) return found?.refetchRequests ?? [];
    return read([], (tx) => withWindowsOfOrigin(tx, found.catalog, options, found.refetchRequests));
  }

  /** Each batch of keys is a transaction of its own. */
  async function settleOpenKeys({ catalog, rules, runStartedAt }: Scanned, run: number): Promise<CollisionTally> {
    const collisions = new CollisionTally();
    let after: string | undefined;
    do {
      const batch = await write(async (write) => {
        const keys = await nextOpenKeys(write.tx, catalog, after);
        if (keys.length === 0) return null;
        const settled = await settleKeys({ ...write, catalog }, dataset, keys, { rules, runStartedAt });
        await countForRun(write, run, settled.counts);
        return { ...settled, last: keys.at(-1) };
      });
      for (const collision of batch?.collisions ?? []) collisions.add(collision);
      after = batch?.last;
    } while (after);
    return collisions;
  }

  async function settle(options: SettleOptions): Promise<Settled> {
    const found = await scan(options);
    const collisions = found?.anyOpen ? await settleOpenKeys(found, options.run) : new CollisionTally();
    await inTurn(() => retrying(database, clock, () => maintainIndexes(database, dataset)));

    const fits = await read([], async (tx) => {
      const catalog = await readCatalog(tx, dataset.name);
      return catalog ? checkFit(tx, dataset, catalog, options.run, options.sources) : [];
    });
    for (const { source, fit } of fits)
      if (fit !== source.fit) await write((write) => recordFit(write, source.id, fit));
    const run = await read(undefined, (tx, catalog) => readRun(tx, catalog, options.run));
    const warnings = collisionWarnings(dataset.key, collisions).map(({ message, ...warning }) => ({
      ...warning,
      message: dataset.redact(message),
    }));
    for (const name of voided) warnings.push(...inheritedWarnings(name, await readSource(name, 0, countInherited)));
    voided.clear();
    if (found) await inTurn(() => vacuum(database, found.catalog, (run?.amended ?? 0) + (run?.withdrawn ?? 0)));
    return {
      records: { new: run?.new ?? 0, amended: run?.amended ?? 0, withdrawn: run?.withdrawn ?? 0 },
      warnings: [...warnings, ...fits.flatMap((fit) => fit.warnings)],
      held: found?.held ?? [],
      retentions: found?.retentions ?? [],
      misfits: fits.flatMap(({ misfits }) => misfits),
    };
  }

  return { refetchRequests, settle, noteVoided: (source: string) => void voided.add(source) };
}
