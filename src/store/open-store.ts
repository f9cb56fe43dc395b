import { group } from 'd3-array';
import pLimit from 'p-limit';
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { areComparable } from '../config/fingerprint.js';
import type { Clock } from '../core/clock.js';
import { CannotRunError } from '../core/errors.js';
import type { HashIndex } from '../core/hash-index.js';
import type { AnswerStart } from '../history/answer.js';
import { CLOCK_TOLERANCE } from '../history/clock-check.js';
import { CollisionTally } from '../history/collisions.js';
import type { StoredStream } from '../history/streams.js';
import { createAnswerCommits } from './answer-commits.js';
import { GatheringWriter, STAGING_SIZES, type Staging } from './answer-writer.js';
import { type Catalog, findSource, findStream, readCatalog } from './catalog/catalog.js';
import { maintainIndexes } from './catalog/maintain-indexes.js';
import { lockOrCreateDataset, register } from './catalog/register.js';
import { withRenames } from './catalog/rename.js';
import type { Database, Db } from './db/database.js';
import {
  type DatasetWrite,
  lockDataset,
  readStamp,
  readTransaction,
  retrying,
  writeOnce,
  writeTransaction,
} from './db/transaction.js';
import { vacuum } from './db/vacuum.js';
import { correctClock } from './ledger/correct-clock.js';
import { foldStreams } from './ledger/folds.js';
import { readLateness } from './ledger/lateness.js';
import { withLease } from './ledger/lease.js';
import { recordVerdicts } from './ledger/ledger.js';
import { readFoldedLedger, readWholeLedger } from './ledger/read-ledger.js';
import { countForRun, endRun, readBoundingRuns, readRun, startRun } from './ledger/runs.js';
import { adoptQuery, readSourceState, remember } from './ledger/sources.js';
import { createReview } from './queries/review.js';
import { sentRequestsIn } from './queue/sent-requests.js';
import type { Settled, SettleOptions, SourceState, Store, StreamName } from './store.js';
import { withWindowsOfOrigin } from './versions/filed-elsewhere.js';
import { checkFit, recordFit } from './versions/fit.js';
import { countInherited, inheritedWarnings, recognise } from './versions/inherited.js';
import { nextOpenKeys } from './versions/open-keys.js';
import { scanOpenKeys } from './versions/scan-open-keys.js';
import { countServed, knownTimes, lackingDetail, newestTime } from './versions/served.js';
import { settleKeys } from './versions/settling.js';
import { dropLeftTables, StagingTable } from './versions/staging-table.js';
import { ensureStreamIndex } from './versions/stream-index.js';
import { collisionWarnings } from './wording.js';

export function createStore(database: Database, dataset: DatasetConfig, clock: Clock, sizes = STAGING_SIZES): Store {
  let prepared: Catalog | undefined;
  // Writers would wait for each other's lock anyway. In this queue they do so without holding a connection.
  const inTurn = pLimit(1);
  const commits = createAnswerCommits(dataset, { inTurn, writeNow });
  /** The sources whose ledger this store has voided, until a run has reported it. */
  const voided = new Set<string>();
  /** The run that this store began, until it has ended. */
  let ownRun: number | undefined;
  /** Of this store's latest write. */
  let latestStamp = 0;

  async function checkClock(isTrusted: boolean) {
    const stamp = await retrying(database, clock, () => readStamp(database.db, dataset.name));
    if (stamp <= clock.now() + CLOCK_TOLERANCE) return undefined;
    const work = async (tx: Db) => {
      const lock = await lockDataset(tx, dataset.name, clock.now());
      const catalog = await readCatalog(tx, dataset.name);
      return lock && catalog ? correctClock({ ...lock, tx, catalog }, clock.now(), isTrusted) : undefined;
    };
    return retrying(database, clock, () => writeTransaction(database, work));
  }

  async function prepare(): Promise<Catalog> {
    const lock = (tx: Db) => lockOrCreateDataset(tx, dataset, clock.now());
    const catalog = await writeOnce(database, clock, lock, async (tx, held) => {
      const registered = await register(tx, held, dataset);
      await ensureStreamIndex(tx, registered);
      return registered;
    });
    if (catalog.id !== prepared?.id || catalog.revision !== prepared.revision) commits.forgetKeys();
    prepared = catalog;
    return catalog;
  }

  /** `run` is the run that the write belongs to. It is refused if a later one has begun. */
  async function writeNow<T>(
    run: number | undefined,
    work: (write: DatasetWrite) => Promise<T>,
    stamps = 1,
  ): Promise<T> {
    const catalog = prepared ?? (await prepare());
    const lock = async (tx: Db) => {
      const held = await lockDataset(tx, dataset.name, clock.now());
      if (held?.id !== catalog.id || held.revision !== catalog.revision) {
        throw new CannotRunError(
          `Another process has dropped or rekeyed ${dataset.name} meanwhile. Run the command again.`,
        );
      }
      if (held.lastRun > (run ?? Infinity)) {
        throw new CannotRunError(
          `Another run has taken over ${dataset.name}, since this one had stalled. What was committed stays.`,
        );
      }
      return held;
    };
    const [result, stamp] = await writeOnce(
      database,
      clock,
      lock,
      async (tx, held) => [await work({ tx, catalog, ...held }), held.stamp] as const,
    );
    latestStamp = stamp + stamps - 1;
    return result;
  }

  const write = <T>(work: (write: DatasetWrite) => Promise<T>) => inTurn(() => writeNow(ownRun, work));

  const read = <T>(nothing: T, query: (tx: Db, catalog: Catalog) => Promise<T> | undefined): Promise<T> =>
    retrying(database, clock, () =>
      readTransaction(database, async (tx) => {
        const catalog = prepared ?? (await readCatalog(tx, dataset.name));
        return (catalog && (await query(tx, prepared ?? withRenames(catalog, dataset)))) ?? nothing;
      }),
    );

  const readSource = <T>(name: string, nothing: T, query: (tx: Db, catalog: Catalog, id: number) => Promise<T>) =>
    read(nothing, (tx, catalog) => {
      const source = findSource(catalog, name);
      return source && query(tx, catalog, source.id);
    });

  const readStream = <T>(name: StreamName, nothing: T, query: (tx: Db, c: Catalog, s: StoredStream) => Promise<T>) =>
    read(nothing, (tx, catalog) => {
      const stream = findStream(catalog, name);
      return stream && query(tx, catalog, stream);
    });

  /** A scan reads every open key, so it is not repeated while nothing has been written. */
  let latestScan: { readonly of: string; readonly found: Awaited<ReturnType<typeof scanOpenKeys>> } | undefined;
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

  async function beginStaging(run: number): Promise<Staging> {
    const table = new StagingTable(database, clock, (prepared ?? (await inTurn(prepare))).id, run);
    return {
      add: (served) => table.add(served),
      commit: (answer, countOf) => commits.commitStaged(answer, { table, countOf, batchSize: sizes.batch.rows }),
      drop: () => table.drop(),
    };
  }

  /** Whatever is not dropped now is dropped by a later run. */
  const dropStaged = async (lastRun: number) =>
    prepared && dropLeftTables(database, prepared.id, lastRun).catch(() => {});

  async function beginAnswer({ stream, run, coveredBefore }: AnswerStart, hashes?: HashIndex) {
    // Only its workers write besides a run, and a stamp that is too early claims less.
    const stampBefore =
      run === ownRun ? latestStamp : await retrying(database, clock, () => readStamp(database.db, dataset.name));
    // A detail page takes a request for each row, and may need values that `redact` keeps out of the database.
    const hasDetails = dataset.sources.some(({ name, detail }) => name === stream.source && detail);
    return new GatheringWriter(
      { stream, run, coveredBefore, stampBefore, askedAt: clock.now() },
      {
        lackingDetail: (rows) => readSource(stream.source, [...rows], (tx, c, id) => lackingDetail(tx, c, id, rows)),
        commit: commits.commit,
        staging: hasDetails ? undefined : { sizes, begin: () => beginStaging(run) },
      },
      hashes,
    );
  }

  async function settle(options: SettleOptions): Promise<Settled> {
    const found = await scan(options);
    const collisions = new CollisionTally();
    if (found?.anyOpen) {
      const { catalog, rules, runStartedAt } = found;
      let after: string | undefined;
      do {
        const batch = await write(async (write) => {
          const keys = await nextOpenKeys(write.tx, catalog, after);
          if (keys.length === 0) return null;
          const settled = await settleKeys({ ...write, catalog }, dataset, keys, { rules, runStartedAt });
          await countForRun(write, options.run, settled.counts);
          return { ...settled, last: keys.at(-1) };
        });
        for (const collision of batch?.collisions ?? []) collisions.add(collision);
        after = batch?.last;
      } while (after);
    }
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

  return {
    review: createReview(read, write),
    prepare: async () => void (await inTurn(prepare)),
    checkClock: (isTrusted) => inTurn(() => checkClock(isTrusted)),
    sourceState: (source: SourceConfig) =>
      read<SourceState>({ queryChanged: false, learned: {} }, async (tx, catalog) => {
        const { changed, hasCoverage, learned } = await readSourceState(tx, catalog, dataset, source);
        if (!hasCoverage) return { queryChanged: false, learned };
        const change: SourceState['change'] = {
          parts: changed,
          recognise: (rows) =>
            readSource(source.name, { equal: 0, unknown: 0 }, (tx, c, id) => recognise(tx, c, id, rows)),
        };
        return { queryChanged: !areComparable(changed), change, learned };
      }),
    async adoptQuery(source, keepCoverage) {
      if (await write((write) => adoptQuery(write, dataset, source, keepCoverage))) voided.add(source.name);
    },
    remember: (source, learned) => write((write) => remember(write, source, learned)),

    sentRequests: sentRequestsIn(database, clock),

    withLease: (request, work) => withLease(database, clock, dataset.name, request, work),
    startRun: (askedStart, askedEnd) =>
      inTurn(async () => {
        commits.forgetOutsideRows();
        ownRun = await writeNow(undefined, async (write) => {
          await foldStreams(write, dataset);
          return startRun(write, askedStart, askedEnd);
        });
        await dropStaged(ownRun - 1);
        return ownRun;
      }),
    endRun: (run, end) =>
      inTurn(async () => {
        ownRun = undefined;
        const warnings = (end.warnings ?? []).map(({ code, message }) => ({ code, message: dataset.redact(message) }));
        const record = async () => prepared && endRun(database.db, prepared, run, { ...end, warnings }, clock.now());
        // A run that failed for want of its database must not wait for it a second time.
        await (end.complete ? retrying(database, clock, record) : record());
        await dropStaged(run);
      }),
    runs: () => read([], readBoundingRuns),

    beginAnswer,
    async recordVerdicts(verdicts) {
      if (verdicts.length > 0) await write((write) => recordVerdicts(write, verdicts, dataset.redact));
    },
    ledger: (name) => readStream(name, [], (tx, catalog, { id }) => readFoldedLedger(tx, catalog, [id])),
    ledgers: ({ name }) =>
      readSource(name, new Map(), async (tx, catalog, id) => {
        const streams = catalog.streams.filter(({ source }) => source === id);
        const labels = new Map(streams.map((stream) => [stream.id, stream.partition]));
        return group(
          await readFoldedLedger(tx, catalog, [...labels.keys()]),
          ({ stream }) => labels.get(stream) ?? null,
        );
      }),
    wholeLedger: (name) => readStream(name, [], (tx, catalog, { id }) => readWholeLedger(tx, catalog, [id])),

    knownTimes: (name, near, limit) => readStream(name, [], (tx, c, stream) => knownTimes(tx, c, stream, near, limit)),
    newestTime: (source) => readSource(source.name, null, newestTime),
    countServed: (name, span) =>
      readStream(name, 0, (tx, catalog, stream) => countServed(tx, catalog, stream, span, dataset.time_moves)),
    lateness: (source) => readSource(source.name, [], readLateness),

    async refetchRequests(options) {
      const found = await scan(options);
      if (!found?.anyOpen) return found?.refetchRequests ?? [];
      return read([], (tx) => withWindowsOfOrigin(tx, found.catalog, options, found.refetchRequests));
    },
    settle,
  };
}
