import { sql } from 'kysely';
import type { Db } from '../db/database.js';

export interface RunTally {
  readonly startedAt: number;
  readonly askedStart: number | null;
  readonly askedEnd: number;
  readonly new: number;
  readonly amended: number;
  readonly withdrawn: number;
}

const datasetId = (name: string) => sql<number>`(select id from backfill_store.datasets where name = ${name})`;

/** Current records by the name of their source. */
export async function recordsBySource(db: Db, name: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('backfill_store.versions as v')
    .innerJoin('backfill_store.sources as s', (join) =>
      join.onRef('s.dataset', '=', 'v.dataset').onRef('s.id', '=', 'v.source'),
    )
    .select(({ fn }) => ['s.name', fn.countAll().as('records')])
    .where('v.dataset', '=', datasetId(name))
    .where('v.state', '=', 'current')
    .groupBy('s.name')
    .execute();
  return new Map(rows.map((row) => [row.name, Number(row.records)]));
}

/** Current records between each two neighbours of the ascending `edges`. */
export async function recordsBetween(db: Db, name: string, edges: readonly number[]): Promise<number[]> {
  const { rows } = await sql<{ bucket: number | null; records: string }>`
    select width_bucket(at, ${edges.map((edge) => new Date(edge).toISOString())}::timestamptz[]) as bucket,
      count(*) as records
    from backfill_store.versions
    where dataset = ${datasetId(name)} and state = 'current'
    group by 1`.execute(db);
  const counts = new Map(rows.map(({ bucket, records }) => [bucket, Number(records)]));
  return edges.slice(1).map((_, index) => counts.get(index + 1) ?? 0);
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
