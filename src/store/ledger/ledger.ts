import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Finding, Verdict } from '../../core/ledger.js';
import type { AnswerInStream } from '../../history/answer.js';
import { cleanText, instant, recordset, spanValues } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

const FINDING_COLUMNS = 'first float8, last float8, outcome text, evidence text, kinds text[]';

const findingValues = ({ span, outcome, evidence, kinds = [] }: Finding, redact: DatasetConfig['redact']) => ({
  outcome,
  ...spanValues(span),
  evidence: cleanText(redact(evidence)),
  kinds,
});

/** `from` has the `FINDING_COLUMNS`, and `answer`, `judged` and `position`. */
const insertFindings = (dataset: number, from: RawBuilder<unknown>) => sql`
  insert into backfill_store.ledger (dataset, answer, judged_at, position, window_start, window_end, outcome, evidence, kinds)
  select ${dataset}, answer, judged, position, to_timestamp(first / 1000), to_timestamp(last / 1000), outcome, evidence, kinds
  from ${from}`;

/** Enters the answers with their first findings. Their ids count up from the one it gives, and their stamps from the write's. */
export async function appendAnswers({ tx, catalog, stamp }: DatasetWrite, answers: readonly AnswerInStream[]) {
  const values = answers.map(({ dataset, stream, answer }, place) => ({
    place,
    ...findingValues(Object.assign({}, answer.finding, { span: answer.span }), dataset.redact),
    run: answer.run,
    stream: stream.id,
    source: stream.source,
    served: answer.served,
    distinct_rows: answer.served - answer.duplicates,
    bytes: answer.bytes,
    reach: answer.reach,
    // Where not all rows are stored as they were served, `verify` needs to know how many were.
    served_times: answer.servedTimes,
    asked: answer.askedAt,
    after: answer.stampBefore,
    stamp: stamp + place,
  }));
  const columns = `${FINDING_COLUMNS}, place int, run int, stream int, source int, served int, distinct_rows int,
    bytes float8, reach float8, served_times jsonb, asked float8, after float8, stamp float8`;
  const { rows } = await sql<{ first_id: number }>`
    with taken as (
      update backfill_store.datasets set last_id = last_id + ${answers.length}, clock = ${instant(stamp + answers.length - 1)}
      where id = ${catalog.id} returning last_id - ${answers.length} + 1 as first_id),
    incoming as (
      select u.*, first_id + place as answer, to_timestamp(stamp / 1000) as judged, 0 as position
      from taken, ${recordset(values, columns)}),
    answered as (
      insert into backfill_store.answers (dataset, id, run, stream, epoch, asked_start, asked_end, rows, distinct_rows,
        bytes, reach, served_times, asked_at, asked_after, stored_at, judged_at)
      select ${catalog.id}, answer, run, stream,
        (select epoch from backfill_store.sources where dataset = ${catalog.id} and id = source),
        to_timestamp(first / 1000), to_timestamp(last / 1000), served, distinct_rows, bytes, reach, served_times,
        to_timestamp(asked / 1000), to_timestamp(after / 1000), judged, judged
      from incoming),
    found as (${insertFindings(catalog.id, sql`incoming`)})
    select first_id from taken`.execute(tx);
  return (rows[0] as { first_id: number }).first_id;
}

/** A new verdict on a folded answer makes the fold untrue, so that goes. */
export async function recordVerdicts(
  { tx, catalog, stamp }: DatasetWrite,
  verdicts: readonly Verdict[],
  redact: DatasetConfig['redact'],
): Promise<void> {
  const last = new Map(verdicts.map((verdict) => [verdict.answer, verdict]));
  const values = [...last.values()].flatMap(({ answer, findings }) =>
    findings.map((finding, position) => ({ answer, position, ...findingValues(finding, redact) })),
  );
  const findings = sql`${recordset(values, `${FINDING_COLUMNS}, answer int, position int`)}, ${instant(stamp)} as judged`;
  // `offset 0` makes each answer and each fold a look-up by its key, whatever the planner believes of their numbers.
  await sql`
    with found as (${insertFindings(catalog.id, findings)}),
    judged as (
      update backfill_store.answers set judged_at = ${instant(stamp)} where ctid = any(array(
        select a.ctid from unnest(${[...last.keys()]}::int[]) as wanted,
        lateral (select ctid from backfill_store.answers where (dataset, id) = (${catalog.id}, wanted) offset 0) a))
      returning stream, id)
    delete from backfill_store.folds where ctid = any(array(
      select f.ctid from judged, lateral (
        select ctid from backfill_store.folds
        where (dataset, stream) = (${catalog.id}, judged.stream) and last_answer >= judged.id offset 0) f))`.execute(
    tx,
  );
}
