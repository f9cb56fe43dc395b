// How a store reads and writes its dataset.
import pLimit from 'p-limit';
import type { DatasetConfig } from '../config/dataset.js';
import type { Clock } from '../core/clock.js';
import { CannotRunError } from '../core/errors.js';
import { CLOCK_TOLERANCE } from '../history/clock-check.js';
import type { StoredStream } from '../history/streams.js';
import { type Catalog, findSource, findStream, readCatalog } from './catalog/catalog.js';
import { lockOrCreateDataset, register } from './catalog/register.js';
import { withRenames } from './catalog/rename.js';
import type { Database, Db } from './db/database.js';
import {
  type DatasetWrite,
  lockDataset,
  readStamp,
  readTransaction,
  retrying,
  unlessReadOnly,
  writeOnce,
  writeTransaction,
} from './db/transaction.js';
import { correctClock } from './ledger/correct-clock.js';
import type { StreamName } from './store.js';
import { ensureStreamIndex } from './versions/stream-index.js';

interface StoreState {
  /** The catalog as this store last registered it. */
  prepared: Catalog | undefined;
  /** The run that this store began, until it has ended. */
  ownRun: number | undefined;
  /** Of this store's latest write. */
  latestStamp: number;
}

export type DatasetTransactions = ReturnType<typeof createTransactions>;

/** `onOtherKeys` is called when the dataset turns out to be made anew, or its rows to have other keys. */
export function createTransactions(database: Database, dataset: DatasetConfig, clock: Clock, onOtherKeys: () => void) {
  const state: StoreState = { prepared: undefined, ownRun: undefined, latestStamp: 0 };
  // Writers would wait for each other's lock anyway. In this queue they do so without holding a connection.
  const inTurn = pLimit(1);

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
    if (catalog.id !== state.prepared?.id || catalog.revision !== state.prepared.revision) onOtherKeys();
    state.prepared = catalog;
    return catalog;
  }

  /**
   * Does the work under the dataset's lock, for a caller that has its turn. It is refused if a run later than `run` has
   * begun. It uses up `stamps` stamps, one for each answer.
   */
  async function writeNow<T>(
    run: number | undefined,
    work: (write: DatasetWrite) => Promise<T>,
    stamps = 1,
  ): Promise<T> {
    const catalog = state.prepared ?? (await prepare());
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
    state.latestStamp = stamp + stamps - 1;
    return result;
  }

  const write = <T>(work: (write: DatasetWrite) => Promise<T>) => inTurn(() => writeNow(state.ownRun, work));

  const read = <T>(nothing: T, query: (tx: Db, catalog: Catalog) => Promise<T> | undefined): Promise<T> =>
    retrying(database, clock, () =>
      readTransaction(database, async (tx) => {
        const catalog = state.prepared ?? (await readCatalog(tx, dataset.name));
        return (catalog && (await query(tx, state.prepared ?? withRenames(catalog, dataset)))) ?? nothing;
      }),
    );

  async function prepareToRead() {
    state.prepared =
      (await unlessReadOnly(inTurn(prepare))) ?? (await read<Catalog | undefined>(undefined, async (_, each) => each));
  }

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

  return {
    state,
    inTurn,
    checkClock: (isTrusted: boolean) => inTurn(checkClock, isTrusted),
    prepare: () => inTurn(prepare),
    prepareToRead,
    writeNow,
    write,
    read,
    readSource,
    readStream,
  };
}
