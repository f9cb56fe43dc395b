// What a dump carries of each table. test/dump/dumped-tables.test.ts holds this list to the migrations.
const [INT, BIG, TEXT, TIME, UUID] = ['integer', 'bigint', 'text', 'timestamptz', 'uuid'] as const;

/** By table, then by column. */
export type ColumnTypes = Readonly<Record<string, Readonly<Record<string, string>>>>;

/**
 * Columns with their types, and tables in the order of their foreign keys. The dataset's id and name are left out,
 * and so is the outbox's `id`, which counts across datasets: the restoring database gives its own.
 */
export const DUMPED_COLUMNS = {
  datasets: {
    clock: TIME,
    last_id: INT,
    last_version_id: BIG,
    identity: 'json',
    revision: INT,
    last_run: INT,
    description: 'json',
  },
  sources: {
    id: INT,
    name: TEXT,
    rank: INT,
    learned: 'jsonb',
    redaction: 'jsonb',
    fingerprint: 'jsonb',
    epoch: INT,
    fit: TEXT,
    files_elsewhere: 'boolean',
  },
  streams: { id: INT, source: INT, partition: TEXT, partition_values: 'jsonb' },
  runs: {
    id: INT,
    asked_start: TIME,
    asked_end: TIME,
    started_at: TIME,
    new_records: BIG,
    amended_records: BIG,
    withdrawn_records: BIG,
    ended_at: TIME,
    complete: 'boolean',
    is_update: 'boolean',
    requests: INT,
    warnings: 'jsonb',
  },
  answers: {
    id: INT,
    run: INT,
    stream: INT,
    epoch: INT,
    asked_start: TIME,
    asked_end: TIME,
    rows: INT,
    distinct_rows: INT,
    bytes: 'double precision',
    reach: 'double precision',
    served_times: 'jsonb',
    asked_at: TIME,
    asked_after: TIME,
    stored_at: TIME,
    judged_at: TIME,
  },
  ledger: {
    answer: INT,
    judged_at: TIME,
    position: INT,
    window_start: TIME,
    window_end: TIME,
    outcome: TEXT,
    evidence: TEXT,
    kinds: 'text[]',
  },
  folds: { stream: INT, epoch: INT, last_answer: INT, entries: TEXT },
  misses: { key_hash: UUID, row_hash: UUID, stream: INT, answer: INT, is_settled: 'boolean' },
  lateness: { source: INT, basis: TEXT, days: INT, records: BIG },
  audits: { kind: TEXT, audited_at: TIME, result: 'jsonb' },
  retired_versions: { version: BIG },
  watch_positions: { receiver: TEXT, stamp: TIME, version: BIG },
  outbox: { receiver: TEXT, idempotency_key: UUID, records: INT, body: TEXT },
  versions: {
    source: INT,
    id: BIG,
    key_hash: UUID,
    row_hash: UUID,
    at: TIME,
    seen_at: TIME,
    gone_at: TIME,
    valid_from: TIME,
    valid_to: TIME,
    first_seen: TIME,
    record_id: BIG,
    answer: INT,
    deleted: 'boolean',
    state: TEXT,
    change: TEXT,
    streams: 'integer[]',
    typed: 'text[]',
    raw: TEXT,
    mapped: TEXT,
    detail: TEXT,
    unreadable: TEXT,
    copies: 'jsonb',
    inherited: 'boolean',
    merged: 'boolean',
  },
} as const satisfies ColumnTypes;

export type TableName = keyof typeof DUMPED_COLUMNS;
export const TABLE_NAMES = Object.keys(DUMPED_COLUMNS) as TableName[];

/** Some rows of one table. A table without rows has one empty batch. */
export interface TableBatch {
  readonly table: string;
  readonly columns: readonly string[];
  /** Each a JSON array, on one line, of nulls and of values as Postgres spells them in text. */
  readonly rows: readonly string[];
}

/** Rows that cannot be those of a dataset. The message is a clause, such as "it has no dataset". */
export class UnfitRows extends Error {}
