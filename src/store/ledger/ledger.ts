import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { LedgerEntry, Outcome, Verdict } from '../../core/ledger.js';
import type { FinishedAnswer } from '../../history/answer.js';
import type { LedgerFinding } from '../../history/evidence.js';
import type { StoredStream } from '../../history/streams.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { cleanText, instant, millis, recordset, spanOf } from '../db/sql-values.js';
import { type DatasetWrite, takeIds } from '../db/transaction.js';

async function appendFindings(
  { tx, catalog, stamp }: DatasetWrite,
  verdicts: Iterable<Verdict>,
  redact: DatasetConfig['redact'],
) {
  const findings = [...verdicts].flatMap(({ answer, findings }) =>
    findings.map(({ span, outcome, evidence, kinds = [] }, position) => ({
      answer,
      position,
      // As text, since JSON has no infinity.
      first: span && String(span.start),
      last: span && String(span.end),
      outcome,
      evidence: cleanText(redact(evidence)),
      kinds,
    })),
  );
  await sql`
    insert into backfill_store.ledger (dataset, answer, judged_at, position, window_start, window_end, outcome, evidence, kinds)
    select ${catalog.id}, answer, ${instant(stamp)}, position,
      to_timestamp(first / 1000), to_timestamp(last / 1000), outcome, evidence, kinds
    from ${recordset(findings, 'answer int, position int, first float8, last float8, outcome text, evidence text, kinds text[]')}
  `.execute(tx);
}

export async function appendAnswer(
  write: DatasetWrite,
  stream: StoredStream,
  answer: FinishedAnswer,

  redact: DatasetConfig['redact'],
): Promise<number> {
  const { tx, catalog, stamp } = write;
  const id = await takeIds(tx, catalog.id);
  await tx
    .insertInto('backfill_store.answers')
    .values({
      dataset: catalog.id,
      id,
      run: answer.run,
      stream: stream.id,
      epoch: sql`(select epoch from backfill_store.sources where dataset = ${catalog.id} and id = ${stream.source})`,
      asked_start: instant(answer.span?.start),
      asked_end: instant(answer.span?.end),
      rows: answer.served,

      distinct_rows: answer.served - answer.duplicates,
      asked_at: instant(answer.askedAt),
      asked_after: instant(answer.stampBefore),
      stored_at: instant(stamp),
      judged_at: instant(stamp),
    })
    .execute();
  await appendFindings(write, [{ answer: id, findings: [{ ...answer.finding, span: answer.span }] }], redact);
  return id;
}

export async function recordVerdicts(
  write: DatasetWrite,
  verdicts: readonly Verdict[],
  redact: DatasetConfig['redact'],
): Promise<void> {
  const last = new Map(verdicts.map((verdict) => [verdict.answer, verdict]));
  await appendFindings(write, last.values(), redact);
  await write.tx
    .updateTable('backfill_store.answers')
    .set({ judged_at: instant(write.stamp) })
    .where('dataset', '=', write.catalog.id)
    .where((eb) => eb('id', '=', eb.fn.any(eb.val([...last.keys()]))))
    .execute();
}

interface FindingRow extends Omit<LedgerEntry & LedgerFinding, 'span' | 'asked'> {
  readonly outcome: Outcome;
  readonly position: number;
  readonly start: number | null;
  readonly end: number | null;
  readonly askedStart: number | null;
  readonly askedEnd: number | null;
}

/** The findings of the latest verdicts under each source's stored query, oldest answer first. */
export async function readFindings(
  db: Db,
  catalog: Catalog,
  streams: readonly number[],
): Promise<(LedgerEntry & LedgerFinding)[]> {
  // `offset 0` keeps the order of the joins, which a planner without statistics gets wrong.
  const { rows } = await sql<FindingRow>`
    select a.id as answer, a.run, a.stream, a.rows, l.position, l.outcome, l.evidence, l.kinds,
      ${millis('l.window_start')} as start, ${millis('l.window_end')} as "end",
      ${millis('a.asked_start')} as "askedStart", ${millis('a.asked_end')} as "askedEnd",
      ${millis('a.asked_at')} as "askedAt", ${millis('a.asked_after')} as "askedAfter",
      ${millis('a.stored_at')} as "storedAt"
    from backfill_store.streams t,
    lateral (select epoch from backfill_store.sources where (dataset, id) = (t.dataset, t.source) offset 0) s,
    lateral (select * from backfill_store.answers where (dataset, stream, epoch) = (t.dataset, t.id, s.epoch) offset 0) a,
    lateral (select * from backfill_store.ledger
      where (dataset, answer, judged_at) = (a.dataset, a.id, a.judged_at) offset 0) l
    where t.dataset = ${catalog.id} and t.id = any(${streams})`.execute(db);
  return rows
    .sort((a, b) => a.answer - b.answer || a.position - b.position)
    .map(({ start, end, askedStart, askedEnd, position, ...rest }) => ({
      ...rest,
      span: spanOf(start, end),
      asked: spanOf(askedStart, askedEnd),
    }));
}

/** The answers that other runs stored over this one's window while it was under way. */
export async function readConcurrentAnswers(
  { tx, catalog }: DatasetWrite,
  stream: StoredStream,
  answer: FinishedAnswer,
) {
  const { span, run, stampBefore } = answer;
  const rows = await tx
    .selectFrom('backfill_store.answers')
    .select('id')
    .where('dataset', '=', catalog.id)
    .where('stream', '=', stream.id)
    .where('run', '<>', run)
    .where('stored_at', '>', instant(stampBefore))
    .$if(span !== null, (query) =>
      query.where('asked_start', '<', instant(span?.end)).where('asked_end', '>', instant(span?.start)),
    )
    .execute();
  return rows.map(({ id }) => id);
}
