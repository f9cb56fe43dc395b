// The changes after a watch's position, with what is needed to tell news from the loading of history.

import { sql } from 'kysely';
import type { Span } from '../../core/span.js';
import { instant, millis } from '../db/sql-values.js';
import { WITH_FINDINGS } from '../ledger/answer-joins.js';
import type { QueryRunner } from './stored-dataset.js';

const BATCH_CHANGES = 500;

/** A place in the order of changes. The stamp is text, since a Date would lose its microseconds. */
export interface WatchPosition {
  readonly stamp: string;
  readonly version: string;
}

export interface RecordChange extends WatchPosition {
  readonly change: 'new' | 'amended' | 'withdrawn';
  /** The record was stored for the first time. One that returns after a withdrawal is `new`, but not first. */
  readonly isFirst: boolean;
  /** With `validFrom`, it finds the version in the history view. */
  readonly recordId: string;
  readonly validFrom: string;
  /** The record's time, or else the start of the window that brought it. */
  readonly time: number | null;
  /** The run that brought the version, and the streams that serve it. */
  readonly run: number;
  readonly streams: readonly number[];
}

/** The next changes, in order. Stamps follow commit order, so none can turn up behind the position. */
export function changesAfter(run: QueryRunner, dataset: number, { stamp, version }: WatchPosition, all: boolean) {
  const next = (column: string, change: unknown, condition: unknown) => sql`(
    select ${sql.ref(column)} as stamp, id, ${change} as change, record_id, valid_from, first_seen, at, answer, streams
    from backfill_store.versions
    where dataset = ${dataset} and ${condition}
      and ${sql.ref(column)} >= ${stamp} and (${sql.ref(column)} > ${stamp} or id > ${version})
    order by 1, 2 limit ${BATCH_CHANGES})`;
  const stored = next('valid_from', sql`change`, all ? sql`true` : sql`change = 'new' and valid_from = first_seen`);
  const withdrawn = next('valid_to', sql`'withdrawn'`, sql`state = 'withdrawn'`);
  return run(sql<RecordChange>`
    select c.stamp::text as stamp, c.id as version, c.change, c.change = 'new' and c.stamp = c.first_seen as "isFirst",
      c.record_id as "recordId", c.valid_from::text as "validFrom",
      coalesce(${millis('c.at')}, ${millis('a.asked_start')}) as time, a.run, c.streams || a.stream as streams
    from (${all ? sql`${stored} union all ${withdrawn}` : stored}) c
    left join lateral (select * from backfill_store.answers where (dataset, id) = (${dataset}, c.answer) offset 0) a on true
    order by c.stamp, c.id limit ${BATCH_CHANGES}`);
}

export interface StreamRun {
  readonly stream: number;
  readonly run: number;
}

/** What had been read of a stream when a run began. */
export interface StreamPast extends StreamRun {
  readonly source: string;
  /** Its source had been asked, for other partitions, in a run before the stream's first. */
  readonly isAddedLater: boolean;
  readonly wasRead: boolean;
  /** The first run and what it asked for: the stream's if it was added later, and otherwise the dataset's. */
  readonly firstRun: number;
  readonly firstStart: number | null;
  readonly firstEnd: number;
  /** Where this run starts, and whether no run before it reached as far back. */
  readonly runStart: number | null;
  readonly goesFurtherBack: boolean;
}

const pairsOf = (pairs: readonly StreamRun[]) =>
  sql`unnest(${pairs.map(({ stream }) => stream)}::int[], ${pairs.map(({ run }) => run)}::int[]) as p(stream, run)`;

const earlierFindings = (dataset: number) => sql`
  backfill_store.answers a ${WITH_FINDINGS}
  where a.dataset = ${dataset} and a.stream = p.stream and a.run < p.run`;

/** The first answer of the stream `t`, as `a`. */
const FIRST_ANSWER = sql`lateral (
  select run from backfill_store.answers where (dataset, stream) = (t.dataset, t.id) order by epoch, id limit 1) a`;

const firstRunOf = (dataset: number) => sql`(select min(run) from backfill_store.answers where dataset = ${dataset})`;

/** A source may have 100,000 streams, so the others are read only for one that the dataset's first run did not ask. */
export const streamPasts = (run: QueryRunner, dataset: number, pairs: readonly StreamRun[]) =>
  run(sql<StreamPast>`
    with by_first_run as materialized (
      select t.source, a.run, array_agg(t.id) as streams from backfill_store.streams t, ${FIRST_ANSWER}
      where t.dataset = ${dataset} and t.id = any(${pairs.map(({ stream }) => stream)}::int[]) group by 1, 2),
    first_runs as materialized (
      select source, run, streams, run > ${firstRunOf(dataset)} and exists (
        select from backfill_store.streams t, ${FIRST_ANSWER}
        where (t.dataset, t.source) = (${dataset}, f.source) and a.run < f.run) as is_later
      from by_first_run f)
    select p.stream, p.run, s.name as source, f.is_later as "isAddedLater",
      exists (select from ${earlierFindings(dataset)} and l.outcome in ('complete', 'truncated', 'accepted')) as "wasRead",
      first.id as "firstRun", ${millis('first.asked_start')} as "firstStart", ${millis('first.asked_end')} as "firstEnd",
      ${millis('r.asked_start')} as "runStart",
      not exists (
        select from backfill_store.runs e
        where e.dataset = r.dataset and e.id < r.id and e.asked_start <= r.asked_start) as "goesFurtherBack"
    from ${pairsOf(pairs)}
    join first_runs f on p.stream = any(f.streams)
    join backfill_store.sources s on (s.dataset, s.id) = (${dataset}, f.source)
    join backfill_store.runs r on (r.dataset, r.id) = (${dataset}, p.run)
    join backfill_store.runs first on first.dataset = r.dataset
      and first.id = case when f.is_later then f.run else ${firstRunOf(dataset)} end`);

/** The windows within a span that were complete for each stream before its run. */
export const coveredBefore = (run: QueryRunner, dataset: number, pairs: readonly StreamRun[], { start, end }: Span) =>
  run(sql<StreamRun & Span>`
    select p.stream, p.run, ${millis('w.window_start')} as start, ${millis('w.window_end')} as "end"
    from ${pairsOf(pairs)}, lateral (
      select distinct l.window_start, l.window_end from ${earlierFindings(dataset)} and l.outcome = 'complete'
        and l.window_start < ${instant(end)} and l.window_end > ${instant(start)}) w`);
