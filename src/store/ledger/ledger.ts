import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Verdict } from '../../core/ledger.js';
import type { FinishedAnswer } from '../../history/answer.js';
import type { StoredStream } from '../../history/streams.js';
import { cleanText, instant, recordset } from '../db/sql-values.js';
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

      bytes: answer.bytes ?? null,
      reach: answer.reach ?? null,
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
  // A new verdict on a folded answer makes the fold untrue.
  await sql`
    with judged as (
      update backfill_store.answers set judged_at = ${instant(write.stamp)}
      where dataset = ${write.catalog.id} and id = any(${[...last.keys()]}::int[]) returning stream, id)
    delete from backfill_store.folds f using judged
    where (f.dataset, f.stream) = (${write.catalog.id}, judged.stream) and f.last_answer >= judged.id`.execute(
    write.tx,
  );
}
