import { sql } from 'kysely';
import type { LedgerEntry, Outcome } from '../../core/ledger.js';
import { datasetId } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { WITH_FINDINGS } from '../ledger/answer-joins.js';

type RunWindow = Pick<LedgerEntry, 'answer' | 'span' | 'outcome'>;

/** The ledger entries of each of the latest runs, the latest first, with one list for each stream. Voided ones are among them. */
export async function entriesOfRecentRuns(db: Db, name: string, limit: number): Promise<RunWindow[][][]> {
  const { rows } = await sql<{ run: number; entries: string | null }>`
    select r.id as run, w.entries
    from (
      select dataset, id from backfill_store.runs
      where dataset = ${datasetId(name)}
      order by id desc limit ${limit}
    ) r
    left join lateral (
      select json_agg(json_build_array(answer, outcome,
        (extract(epoch from window_start) * 1000)::text, (extract(epoch from window_end) * 1000)::text))::text as entries
      from backfill_store.answers a ${WITH_FINDINGS}
      where (a.dataset, a.run) = (r.dataset, r.id)
      group by a.stream
    ) w on true
    order by r.id desc`.execute(db);
  const runs = new Map<number, RunWindow[][]>();
  for (const { run, entries } of rows) {
    const listed: [number, Outcome, string | null, string | null][] = JSON.parse(entries ?? '[]');
    const stream = listed.map(([answer, outcome, start, end]) => ({
      answer,
      outcome,
      span: start === null || end === null ? null : { start: Number(start), end: Number(end) },
    }));
    const streams = runs.get(run) ?? [];
    streams.push(stream);
    runs.set(run, streams);
  }
  return [...runs.values()];
}
