// A huge answer waits in a table of its own until it is committed. The table is unlogged, since nothing in it has to
// survive a crash, and not temporary, since a pooler may give each transaction another session.
import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import type { Clock } from '../../core/clock.js';
import { CannotRunError } from '../../core/errors.js';
import type { Row } from '../../core/row.js';
import type { Database, Db } from '../db/database.js';
import { copyInto } from '../db/dialect.js';
import { retrying, writeTransaction } from '../db/transaction.js';
import { encodeRows } from './copy-format.js';

/** `place` counts the rows from 0. `served` is the number of the served row that each is stored for. */
const COLUMNS = [
  'place int primary key',
  'served int',
  'key_hash uuid',
  'row_hash uuid',
  'at timestamptz',
  'published_at timestamptz',
  'deleted bool',
  'typed text[]',
  'raw text',
  'mapped text',
  'unreadable text',
];
const FIELD_COUNT = Uint8Array.of(0, COLUMNS.length);

export class StagingTable {
  readonly name: string;
  /** How many rows the table must have. */
  size = 0;
  #served = 0;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    dataset: number,
    run: number,
  ) {
    this.name = `backfill_store.staged_${dataset}_${run}_${randomBytes(8).toString('hex')}`;
  }

  /** Adds the rows to store for the next distinct served rows. */
  async add(served: readonly Row[]): Promise<void> {
    const rows: Row[] = [];
    const numbers: number[] = [];
    for (const row of served) {
      for (const kept of row.kept ?? [row]) numbers[rows.push(kept) - 1] = this.#served;
      this.#served++;
    }
    const table = sql.table(this.name);
    let tries = 0;
    const copy = async (tx: Db) => {
      if (this.size === 0 || tries > 1)
        await sql`create unlogged table if not exists ${table} (${sql.raw(COLUMNS.join())})`.execute(tx);
      // A try whose connection broke may have been committed.
      if (tries > 1) await sql`delete from ${table} where place >= ${this.size}`.execute(tx);
      await copyInto(tx, this.name, this.#encode(rows, numbers));
    };
    await retrying(this.database, this.clock, () => {
      tries++;
      return writeTransaction(this.database, copy);
    });
    this.size += rows.length;
  }

  #encode(rows: readonly Row[], numbers: readonly number[]) {
    return encodeRows(rows, (fields, row, index) => {
      fields.append(FIELD_COUNT);
      fields.words(4, this.size + index, 4, numbers[index] as number);
      fields.hash(row.keyHash);
      fields.hash(row.rowHash);
      fields.instant(row.at);
      fields.instant(row.publishedAt);
      fields.boolean(row.deleted);
      fields.texts(row.typed);
      fields.text(row.raw);
      fields.text(row.mapped);
      fields.text(row.unreadable);
    });
  }

  /** Throws a `CannotRunError` unless every row is there. Postgres empties unlogged tables after a crash or a failover. */
  async checkWhole(tx: Db): Promise<void> {
    const { rows } = await sql<{ count: number }>`select count(*)::int from ${sql.table(this.name)}`.execute(tx);
    if (rows[0]?.count === this.size) return;
    throw new CannotRunError(
      `The database at ${this.database.label} has lost rows of an answer that was not yet committed, as after a crash or a failover. None of that answer is stored, and what was committed stays. Run the command again.`,
    );
  }

  drop(): Promise<void> {
    return dropIfFree(this.database, this.name);
  }
}

/** A table that is locked by a stalled process, or cannot be reached, is left to a later run. */
async function dropIfFree(database: Database, name: string): Promise<void> {
  const drop = (tx: Db) => sql`set local lock_timeout = '1s'; drop table if exists ${sql.table(name)}`.execute(tx);
  await writeTransaction(database, drop).catch(() => {});
}

async function stagingTables(db: Db, dataset: number, lastRun = Infinity): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`
    select relname as name from pg_catalog.pg_class
    where relnamespace = 'backfill_store'::regnamespace and relkind = 'r' and relname like ${`staged\\_${dataset}\\_%`}
  `.execute(db);
  return rows.filter(({ name }) => Number(name.split('_')[2]) <= lastRun).map(({ name }) => `backfill_store.${name}`);
}

/** Drops the tables that runs up to `lastRun` have left, as when a process was killed. */
export async function dropLeftTables(database: Database, dataset: number, lastRun: number): Promise<void> {
  for (const name of await stagingTables(database.db, dataset, lastRun)) await dropIfFree(database, name);
}

export async function dropStagingTables(tx: Db, dataset: number): Promise<void> {
  for (const name of await stagingTables(tx, dataset)) await sql`drop table if exists ${sql.table(name)}`.execute(tx);
}
