// Reads a staged answer in batches that share no key, each with the stored rows of the window that have keys in its range.
import { sql } from 'kysely';
import { packTexts } from '../../core/packed-texts.js';
import type { Row } from '../../core/row.js';
import type { AnswerInStream } from '../../history/answer.js';
import { type CopyCount, type KeptRows, mergeEqualRows } from '../../history/copies.js';
import { hex, millis } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import type { StagingTable } from './staging-table.js';
import { rowsInWindow } from './stored-rows.js';

export interface StagedRows {
  readonly table: StagingTable;
  /** How often the served row of this number came. */
  countOf(served: number): CopyCount;
  /** How many rows are read at a time. */
  readonly batchSize: number;
}

/** A staged row without its texts, which stay in the database. */
export interface StagedRow extends Row {
  readonly place: number;
}

export interface RowInWindow {
  readonly keyHash: string;
  readonly rowHash: string;
  readonly hasCopies: boolean;
}

export interface StagedBatch {
  /** In the order in which they were served. */
  readonly kept: KeptRows<StagedRow>;
  readonly stored: readonly RowInWindow[];
}

type Outline = Pick<StagedRow, 'keyHash' | 'rowHash' | 'place' | 'at' | 'publishedAt' | 'deleted'> & {
  readonly served: number;
  readonly hasCopies: null;
};
type Fetched = Outline | RowInWindow;

const NO_FIELDS = packTexts([null]);

function batchOf(fetched: readonly Fetched[], staged: StagedRows): StagedBatch {
  const outlines = fetched.filter((row) => row.hasCopies === null).sort((a, b) => a.place - b.place);
  const counted = outlines.map(({ keyHash, rowHash, place, at, publishedAt, deleted, served }) => {
    const row: StagedRow = {
      keyHash,
      rowHash,
      place,
      at,
      publishedAt,
      deleted,
      typed: NO_FIELDS,
      raw: '',
      mapped: null,
      detail: null,
      unreadable: null,
    };
    return [row, staged.countOf(served)] as const;
  });
  return { kept: mergeEqualRows(counted), stored: fetched.filter((row) => row.hasCopies !== null) };
}

/** The stored rows are as they were when the first batch was asked for. */
export async function* readBatches(
  write: DatasetWrite,
  { stream, answer }: AnswerInStream,
  staged: StagedRows,
): AsyncGenerator<StagedBatch> {
  const { tx } = write;
  await sql`
    declare staged no scroll cursor for
    select ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash", place, served, ${millis('at')} as at,
      ${millis('published_at')} as "publishedAt", deleted, "hasCopies"
    from (
      select key_hash, row_hash, place, served, at, published_at, deleted, null::bool as "hasCopies"
      from ${sql.table(staged.table.name)}
      union all select key_hash, row_hash, null, null, null, null, null, copies is not null
      from ${rowsInWindow(write, stream, answer.span, sql`key_hash, row_hash, copies`)}
      order by key_hash) sorted`.execute(tx);
  let waiting: Fetched[] = [];
  for (let isLast = false; !isLast; ) {
    const { rows } = await sql<Fetched>`fetch ${sql.lit(staged.batchSize)} from staged`.execute(tx);
    isLast = rows.length < staged.batchSize;
    const fetched = waiting.concat(rows);
    // More rows of the last key may follow.
    const lastKey = fetched.at(-1)?.keyHash;
    waiting = isLast ? [] : fetched.splice(fetched.findLastIndex(({ keyHash }) => keyHash !== lastKey) + 1);
    if (fetched.length > 0) yield batchOf(fetched, staged);
  }
  await sql`close staged`.execute(tx);
}
