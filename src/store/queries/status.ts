import { sql } from 'kysely';
import type { EvidenceKind } from '../../core/ledger.js';
import { datasetId } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { millis, recordset } from '../db/sql-values.js';
import { WITH_FINDINGS, WITH_STREAM } from '../ledger/answer-joins.js';
import type { StreamName } from '../store.js';
import { broughtBy } from './stored-dataset.js';

export interface RunTally {
  readonly startedAt: number;
  readonly askedStart: number | null;
  readonly askedEnd: number;
  readonly new: number;
  readonly amended: number;
  readonly withdrawn: number;
}

/** A dataset, or some of its partitions. */
export interface Scope {
  readonly name: string;
  /** Null for all. */
  readonly streams: readonly StreamName[] | null;
}

const streamIds = ({ name, streams }: Scope) => sql`array(
  select t.id from backfill_store.streams t
  join backfill_store.sources s on (s.dataset, s.id) = (t.dataset, t.source)
  join ${recordset(streams ?? [], 'source text, partition text')} on (u.source, u.partition) = (s.name, t.partition)
  where t.dataset = ${datasetId(name)})`;

const versionsIn = (scope: Scope) => sql`
  backfill_store.versions v join backfill_store.sources s on (s.dataset, s.id) = (v.dataset, v.source)
  where v.dataset = ${datasetId(scope.name)} and ${scope.streams ? sql`v.streams && ${streamIds(scope)}` : sql`true`}`;

/** Current records by the name of their source. */
export async function recordsBySource(db: Db, scope: Scope): Promise<Map<string, number>> {
  const { rows } = await sql<{ name: string; records: string }>`
    select s.name, count(*) as records from ${versionsIn(scope)} and v.state = 'current' group by 1`.execute(db);
  return new Map(rows.map((row) => [row.name, Number(row.records)]));
}

/**
 * Between each two neighbours of the ascending `edges`: the current records, or the rows that one source serves.
 * A row without a time counts at the start of the window that brought it.
 */
export async function recordsBetween(
  db: Db,
  scope: Scope,
  edges: readonly number[],
  source?: string,
): Promise<number[]> {
  const counted =
    source === undefined ? sql`v.state = 'current'` : sql`s.name = ${source} and v.gone_at is null and not v.deleted`;
  const bounds = edges.map((edge) => new Date(edge).toISOString());
  const { rows } = await sql<{ bucket: number | null; records: string }>`
    select width_bucket(coalesce(v.at, ${broughtBy('asked_start')}), ${bounds}::timestamptz[]) as bucket, count(*) as records
    from ${versionsIn(scope)} and ${counted} group by 1`.execute(db);
  const counts = new Map(rows.map(({ bucket, records }) => [bucket, Number(records)]));
  return edges.slice(1).map((_, index) => counts.get(index + 1) ?? 0);
}

/** The latest verdicts on answers that still count, as `l`, with the answers as `a` and their sources as `s`. */
const findingsIn = (scope: Scope) => sql`
  backfill_store.answers a ${WITH_FINDINGS} ${WITH_STREAM}
  where a.dataset = ${datasetId(scope.name)} and a.epoch = s.epoch
    and ${scope.streams ? sql`a.stream = any(${streamIds(scope)})` : sql`true`}`;

/** How many complete windows rest on each kind of evidence, the commonest first. */
export async function evidenceCounts(db: Db, scope: Scope): Promise<Map<EvidenceKind, number>> {
  const { rows } = await sql<{ kind: EvidenceKind; windows: string }>`
    select kind, count(*) as windows from (
      select distinct unnest(l.kinds) as kind, a.stream, l.window_start, l.window_end
      from ${findingsIn(scope)} and l.outcome = 'complete') w
    group by 1 order by 2 desc, 1`.execute(db);
  return new Map(rows.map(({ kind, windows }) => [kind, Number(windows)]));
}

/** The width and rows of each judged answer, and whether its whole window was called complete. Equal ones come once. */
export async function answerSizes(db: Db, scope: Scope) {
  const { rows } = await sql<{ source: string; days: number; rows: number; whole: boolean }>`
    select distinct s.name as source, date_part('epoch', a.asked_end - a.asked_start) / 86400 as days, a.rows,
      bool_or(l.outcome = 'complete' and (l.window_start, l.window_end) = (a.asked_start, a.asked_end)) as whole
    from ${findingsIn(scope)} and isfinite(a.asked_start) and isfinite(a.asked_end) and l.window_start is not null
      and (l.outcome in ('complete', 'truncated') or l.outcome = 'split' and a.rows > 0)
    group by s.name, a.id, a.asked_start, a.asked_end, a.rows`.execute(db);
  return rows;
}

/** The latest first. */
export async function recentRuns(db: Db, name: string, limit: number): Promise<RunTally[]> {
  const runs = await db
    .selectFrom('backfill_store.runs')
    .selectAll()
    .where('dataset', '=', datasetId(name))
    .orderBy('id', 'desc')
    .limit(limit)
    .execute();
  return runs.map((run) => ({
    startedAt: run.started_at.getTime(),
    askedStart: run.asked_start?.getTime() ?? null,
    askedEnd: run.asked_end.getTime(),
    new: Number(run.new_records),
    amended: Number(run.amended_records),
    withdrawn: Number(run.withdrawn_records),
  }));
}

/** The latest instant that a run asked for, of the runs that did not record their end, as those of release 1.0.0. */
export async function reachOfUnendedRuns(db: Db, name: string): Promise<number | null> {
  const { rows } = await sql<{ time: number | null }>`
    select max(least(${millis('asked_end')}, ${millis('started_at')})) as time from backfill_store.runs
    where dataset = ${datasetId(name)} and ended_at is null and asked_start is distinct from asked_end`.execute(db);
  return rows[0]?.time ?? null;
}

/** The latest three messages under each code that any run gave, the latest first. */
export async function recordedWarnings(db: Db, name: string) {
  const { rows } = await sql<{ code: string; message: string; at: number }>`
    select code, message, at from (
      select w.code, w.message, max(${millis('r.started_at')}) as at,
        row_number() over (partition by w.code order by max(r.id) desc, w.message) as place
      from backfill_store.runs r, jsonb_to_recordset(r.warnings) as w(code text, message text)
      where r.dataset = ${datasetId(name)} group by w.code, w.message) latest
    where place <= 3 order by at desc, code, place`.execute(db);
  return rows;
}
