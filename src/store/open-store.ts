import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Clock } from '../core/clock.js';
import { CannotRunError } from '../core/errors.js';
import type { Row } from '../core/row.js';
import { createCollisionTally, massWithdrawalWarning } from '../history/warnings.js';
import { type Catalog, findSource, findStream, readCatalog, type StoredStream } from './catalog/catalog.js';
import { lockOrCreateDataset, register } from './catalog/register.js';
import type { Database, Db } from './db/database.js';
import { millis } from './db/sql-values.js';
import { lockDataset, readTransaction, retrying, type Write, writeOnce } from './db/transaction.js';
import { readLateness } from './ledger/lateness.js';
import { readFindings, recordVerdicts } from './ledger/ledger.js';
import { countForRun, readRun, readRuns, startRun } from './ledger/runs.js';
import { adoptQuery, readSourceState, remember } from './ledger/sources.js';
import type { Attempt, Settled, SettleOptions, Store, Stored, StreamName } from './store.js';
import { checkFit, recordFit } from './versions/fit.js';
import { createKeyFilter } from './versions/key-filter.js';
import { vacuumMisses } from './versions/misses.js';
import { nextOpenKeys } from './versions/open-keys.js';
import { countServed, knownTimes, lackingDetail, newestTime } from './versions/served.js';
import { policyOf, settleKeys } from './versions/settling.js';
import { type Survey, survey } from './versions/survey.js';
import { distinctRows, liesOutside, storeAttempt } from './versions/write-answer.js';

/** A source that ignores the dates serves nothing but strays. Forgetting one costs a request at most. */
const MOST_STRAYS = 100_000;

export function createStore(database: Database, dataset: DatasetConfig, clock: Clock): Store {
  let prepared: Catalog | undefined;
  let lastWrite: Promise<unknown> = Promise.resolve();
  let keyFilter = createKeyFilter();
  const straysByStream = new Map<number, Set<string>>();

  /** Writers would wait for each other's lock anyway. Here they do so without a connection. */
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = lastWrite.then(work);
    lastWrite = done.catch(() => {});
    return done;
  }

  async function prepare(): Promise<Catalog> {
    const lock = (tx: Db) => lockOrCreateDataset(tx, dataset, clock.now());
    const catalog = await writeOnce(database, clock, lock, (tx, held) => register(tx, held, dataset));
    if (catalog.id !== prepared?.id || catalog.revision !== prepared.revision) keyFilter = createKeyFilter();
    prepared = catalog;
    return catalog;
  }

  async function writeNow<T>(work: (write: Write) => Promise<T>): Promise<T> {
    const catalog = prepared ?? (await prepare());
    const lock = async (tx: Db) => {
      const held = await lockDataset(tx, dataset.name, clock.now());
      if (held?.id === catalog.id && held.revision === catalog.revision) return held;
      throw new CannotRunError(
        `Another process has dropped or rekeyed ${dataset.name} meanwhile. Run the command again.`,
      );
    };
    return writeOnce(database, clock, lock, (tx, held) => work({ ...held, tx, catalog }));
  }

  const write = <T>(work: (write: Write) => Promise<T>) => inTurn(() => writeNow(work));

  const read = <T>(nothing: T, query: (tx: Db, catalog: Catalog) => Promise<T> | undefined): Promise<T> =>
    retrying(database, clock, () =>
      readTransaction(database, async (tx) => {
        const catalog = prepared ?? (await readCatalog(tx, dataset.name));
        return (catalog && (await query(tx, catalog))) ?? nothing;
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

  /** Another process may have added sources or partitions, whose rows are among those to settle. */
  const surveyKeys = (options: SettleOptions) =>
    read<(Survey & { catalog: Catalog }) | null>(null, async (tx) => {
      const catalog = await readCatalog(tx, dataset.name);
      return catalog && { ...(await survey(tx, dataset, catalog, options, clock.now())), catalog };
    });

  async function store(attempt: Attempt): Promise<Stored | 'raced'> {
    const rows = distinctRows(attempt.rows);
    const catalog = prepared ?? (await prepare());
    const source = dataset.sources.find(({ name }) => name === attempt.stream.source);
    const stream = findStream(catalog, attempt.stream);
    if (!source || !stream) throw new Error(`The config has no stream ${JSON.stringify(attempt.stream)}`);
    const strays = straysByStream.get(stream.id) ?? new Set();
    straysByStream.set(stream.id, strays);
    const { lastVersionId, result } = await writeNow(async (write) => ({
      lastVersionId: write.lastVersionId,
      result: await storeAttempt(write, { dataset, source, stream, attempt, rows, strays, keyFilter }),
    }));
    if (result === 'raced') return result;
    const { added, ...stored } = result;
    keyFilter.committed(lastVersionId, added);
    for (const row of rows.values()) {
      if (liesOutside(attempt.span, row) && strays.size < MOST_STRAYS) strays.add(row.rowHash);
    }
    return stored;
  }

  async function settle(options: SettleOptions): Promise<Settled> {
    const found = await surveyKeys(options);
    const collisions = createCollisionTally(dataset.key);
    if (found?.anyOpen) {
      const { catalog, horizon, held, runStartedAt } = found;
      const policy = policyOf(dataset, catalog, horizon, new Set(held.keys()));
      let after: string | undefined;
      do {
        const batch = await write(async (write) => {
          const keys = await nextOpenKeys(write.tx, catalog, after);
          if (keys.length === 0) return null;
          const settled = await settleKeys({ ...write, catalog }, { dataset, policy, keys, runStartedAt });
          await countForRun(write, options.run, settled.counts);
          return { ...settled, last: keys.at(-1) };
        });
        for (const { rows, places } of batch?.collisions ?? []) collisions.add(rows, places);
        after = batch?.last;
      } while (after);
    }
    await retrying(database, clock, () => vacuumMisses(database));
    const held = (found?.catalog.sources ?? []).flatMap(({ id, name }) => {
      const missing = found?.held.get(id);
      return missing && options.sources.includes(name) ? [massWithdrawalWarning(name, missing)] : [];
    });
    const fits = await read([], async (tx) => {
      const catalog = await readCatalog(tx, dataset.name);
      return catalog ? checkFit(tx, dataset, catalog, options.run, options.sources) : [];
    });
    for (const { source, fit } of fits)
      if (fit !== source.fit) await write((write) => recordFit(write, source.id, fit));
    const run = await read(undefined, (tx, catalog) => readRun(tx, catalog, options.run));
    const warnings = [...collisions.warnings(), ...held].map(({ message, ...warning }) => ({
      ...warning,
      message: dataset.redact(message),
    }));
    return {
      records: { new: run?.new ?? 0, amended: run?.amended ?? 0, withdrawn: run?.withdrawn ?? 0 },
      warnings: [...warnings, ...fits.flatMap((fit) => fit.warnings)],
      misfits: fits.flatMap(({ misfits }) => misfits),
    };
  }

  const opened: Store = {
    async beginAnswer(start) {
      const [stampBefore, askedAt] = [await opened.stamp(), clock.now()];
      let rows: Row[] = [];
      return {
        append: async (page) => {
          for (const row of page) rows.push(row);
        },
        restart: async () => {
          rows = [];
        },
        lackingDetail: () => opened.lackingDetail(start.stream, [...distinctRows(rows).values()]),
        async addDetails(detailed) {
          const byHash = distinctRows(detailed);
          rows = rows.map((row) => byHash.get(row.rowHash) ?? row);
        },
        finish: (end) => opened.storeAttempt({ ...start, ...end, stampBefore, askedAt, rows }),
      };
    },
    prepare: async () => void (await inTurn(prepare)),
    sourceState: (source: SourceConfig) =>
      read({ queryChanged: false, learned: {} }, async (tx, catalog) => {
        const { sameQuery, hasCoverage, learned } = await readSourceState(tx, catalog, source);
        return { queryChanged: !sameQuery && hasCoverage === true, learned };
      }),
    adoptQuery: (source, keepCoverage) => write((write) => adoptQuery(write, source, keepCoverage)),
    remember: (source, learned) => write((write) => remember(write, source, learned)),

    startRun: (askedStart, askedEnd) =>
      inTurn(() => {
        straysByStream.clear();
        return writeNow((write) => startRun(write, askedStart, askedEnd));
      }),
    runs: () => read([], readRuns),

    stamp: () =>
      retrying(database, clock, async () => {
        const query = database.db.selectFrom('backfill_store.datasets').select(millis('clock').as('stamp'));
        return (await query.where('name', '=', dataset.name).executeTakeFirst())?.stamp ?? 0;
      }),
    storeAttempt: (attempt) => inTurn(() => store(attempt)),
    async recordVerdicts(verdicts) {
      if (verdicts.length > 0) await write((write) => recordVerdicts(write, verdicts, dataset.redact));
    },
    ledger: (name) =>
      readStream(name, [], async (tx, catalog, { id }) =>
        (await readFindings(tx, catalog, [id])).map(({ stream, askedAfter, storedAt, ...entry }) => entry),
      ),

    lackingDetail: (name, rows) => readSource(name.source, [...rows], (tx, c, id) => lackingDetail(tx, c, id, rows)),
    knownTimes: (name, near, limit) => readStream(name, [], (tx, c, stream) => knownTimes(tx, c, stream, near, limit)),
    newestTime: (source) => readSource(source.name, null, newestTime),
    countServed: (name, span) =>
      readStream(name, 0, (tx, catalog, stream) => countServed(tx, catalog, stream, span, dataset.time_moves)),
    lateness: (source) => readSource(source.name, [], readLateness),

    questions: async (options) => (await surveyKeys(options))?.questions ?? [],
    settle,
  };
  return opened;
}
