import type { ColumnType, Generated } from 'kysely';
import type { EvidenceKind, Outcome } from '../../core/ledger.js';
import type { Change, VersionState } from '../../history/version.js';

/** Written with `instant`, and read with `millis`. */
type Instant = Date;
/** `bigint` and JSON are read as text, so that nothing passes through a double. */
type Big = ColumnType<string, number | string, number | string>;
type JsonText = string;

/** The tables of `migrations/`. */
export interface Tables {
  'backfill_store.migrations': { version: number; name: string };
  'backfill_store.datasets': {
    id: Generated<number>;
    name: string;
    clock: Instant;
    last_id: Generated<number>;
    last_version_id: Generated<string>;
    identity: JsonText;
    revision: Generated<number>;
    last_run: Generated<number>;
  };
  'backfill_store.sources': {
    dataset: number;
    id: number;
    name: string;
    rank: number;
    learned: Generated<JsonText>;
    fingerprint: JsonText;
    files_elsewhere: Generated<boolean>;
    epoch: Generated<number>;
    fit: Generated<string>;
  };
  'backfill_store.streams': {
    dataset: number;
    id: number;
    source: number;
    partition: string | null;
    partition_values: JsonText;
  };
  'backfill_store.runs': {
    dataset: number;
    id: number;
    asked_start: Instant | null;
    asked_end: Instant;
    started_at: Instant;
    new_records: Generated<string>;
    amended_records: Generated<string>;
    withdrawn_records: Generated<string>;
    ended_at: Instant | null;
    complete: boolean | null;
    is_update: boolean | null;
    requests: number | null;
    warnings: JsonText | null;
  };
  'backfill_store.answers': {
    dataset: number;
    id: number;
    run: number;
    stream: number;
    epoch: number;
    asked_start: Instant | null;
    asked_end: Instant | null;
    rows: number;
    distinct_rows: number;
    bytes: number | null;
    reach: number | null;
    asked_at: Instant;
    asked_after: Instant;
    stored_at: Instant;
    judged_at: Instant;
  };
  'backfill_store.ledger': {
    dataset: number;
    answer: number;
    judged_at: Instant;
    position: number;
    window_start: Instant | null;
    window_end: Instant | null;
    outcome: Outcome;
    evidence: string;
    kinds: EvidenceKind[];
  };
  'backfill_store.misses': {
    dataset: number;
    key_hash: string;
    row_hash: string;
    stream: number;
    answer: number;
    is_settled: Generated<boolean>;
  };
  'backfill_store.lateness': {
    dataset: number;
    source: number;
    basis: 'published' | 'observed';
    days: number;
    records: Big;
  };
  'backfill_store.versions': {
    dataset: number;
    source: number;
    id: Big;
    key_hash: string;
    row_hash: string;
    at: Instant | null;
    seen_at: Instant;
    gone_at: Instant | null;
    valid_from: Instant | null;
    valid_to: Instant | null;
    first_seen: Instant | null;
    record_id: Big | null;
    answer: number;
    deleted: boolean;
    state: VersionState;
    change: Change | null;
    streams: number[];
    typed: (string | null)[];
    unreadable: JsonText | null;
    raw: JsonText;
    mapped: JsonText | null;
    detail: JsonText | null;
    inherited: true | null;
    merged: true | null;
  };
}
