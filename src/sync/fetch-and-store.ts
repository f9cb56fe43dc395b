import { BudgetSpent } from '../core/budget-spent.js';
import { UsageError } from '../core/errors.js';
import { Failure, findingOf } from '../core/failure.js';
import { toTime } from '../core/grid.js';
import type { Finding } from '../core/ledger.js';
import { keptRowsOf } from '../core/row.js';
import { sizeOf } from '../coverage/judge/digest.js';
import type { Sources } from '../source/open-sources.js';
import type { RowSink } from '../source/read-answer.js';
import { RowList, readAnswer } from '../source/read-answer.js';
import type { Source } from '../source/source.js';
import type { AnswerWriter } from '../store/store.js';
import { DigestBuilder } from './answer-digest.js';
import type { DatasetContext } from './context.js';
import { detailFailuresOf } from './detail-failures.js';
import type { FetchTask, StoredAnswer } from './fetch-task.js';
import { MergedRows } from './merged-rows.js';
import type { Stream } from './stream.js';
import { findStream } from './stream.js';

/** The budget ended among an answer's detail pages. Those that came are stored. */
export class SpentOnDetails extends BudgetSpent {}

/** Fetches one answer and stores it. */
export async function fetchAndStore(context: DatasetContext, sources: Sources, task: FetchTask): Promise<StoredAnswer> {
  const stream = findStream(context.dataset, task.stream) as Stream;
  const digests = new DigestBuilder(context.dataset, stream);
  const writer = await context.store.beginAnswer(task, digests.hashes);
  try {
    return await fetchInto({ writer, digests }, context, sources, stream, task);
  } catch (error) {
    await writer.restart();
    throw error;
  }
}

async function fetchInto(
  { writer, digests }: { writer: AnswerWriter; digests: DigestBuilder },
  context: DatasetContext,
  sources: Sources,
  stream: Stream,
  task: FetchTask,
): Promise<StoredAnswer> {
  const source = sources.of(stream.source);
  const { feed, openEnd, checkReason, limits } = task;
  if (limits) sources.follow(limits);
  const reading = feed ?? openEnd;
  const span = task.window && toTime(stream.grid, task.window);
  const request = {
    span,
    ...task.request,
    partition: stream.partition,
    now: task.now,
    hasEnough: reading && (() => reading.hasEnough()),
  };

  const merged =
    stream.source.map && !stream.source.keep_unmapped && !checkReason
      ? new MergedRows(context.dataset, stream.source)
      : undefined;
  const reread = task.rereadsDetails && stream.source.detail && !checkReason ? new RowList() : undefined;
  reading?.restart();
  const sink = toAll([digests, merged, reread, checkReason ? undefined : writer]);
  const answer = await readAnswer(
    source,
    request,
    openEnd
      ? toAll([openEnd, onlyAt((at) => openEnd.keeps(at), sink)])
      : { hashes: digests.hashes, ...toAll([feed, sink]) },
  );
  if (answer.misfit && task.mustFit) throw new UsageError(answer.misfit);

  const refusal = answer.misfit;
  const fingerprints = checkReason || refusal ? new Float64Array() : digests.fingerprints();
  const digest = digests.finish(answer, task.window);
  if (refusal) await writer.restart();
  const failure = refusal ? new Failure('failed', refusal) : answer.failure;
  const details = stream.source.detail
    ? await fetchDetails(source, stream, writer, refusal ? undefined : reread)
    : undefined;
  const stored = await writer.finish({
    span: reading?.span() ?? (span && { start: span.start, end: Math.min(span.end, task.now) }),
    served: digest.rows,
    hasSplitCopies: answer.hasSplitCopies,
    finding: firstFinding(checkReason, failure),
    ...(task.window && !failure && !openEnd && sizeOf(digest, task.window, stream.grid.length)),
  });
  // The answer stays pending, and the next run asks only for the detail pages that it lacks.
  if (details?.spent) throw details.hasAny ? new SpentOnDetails(details.spent.reached) : details.spent;
  return {
    id: stored.answer,
    arrived: stored.arrived,
    late: stored.late,
    lacked: stored.lacked,
    digest: {
      pageSizes: answer.pages.map(({ rows }) => rows),
      end: answer.end,
      ...digest,
    },
    failure: failure && { kind: failure.kind, message: failure.message, details: failure.details },
    isMisfit: answer.misfit !== null,
    statedTotal: answer.total,
    fingerprints,
    details: details?.failures ?? null,
    detailPages: details?.asked ?? 0,
    warnings: answer.misfit ? [] : [...answer.warnings, ...(merged?.warnings() ?? [])],
    habits: request.habits ?? {},
  };
}

const toAll = (sinks: readonly (RowSink | undefined)[]): RowSink => ({
  append: async (rows, continues) => void (await Promise.all(sinks.map((sink) => sink?.append(rows, continues)))),
  restart: async () => void (await Promise.all(sinks.map((sink) => sink?.restart()))),
});

const onlyAt = (keeps: (at: number | null) => boolean, sink: RowSink): RowSink => ({
  append: (rows, continues) =>
    sink.append(
      rows.filter(({ at }) => keeps(at)),
      continues,
    ),
  restart: () => sink.restart(),
});

async function fetchDetails(source: Source, { partition }: Stream, writer: AnswerWriter, reread: RowList | undefined) {
  const wanted = reread ? keptRowsOf(reread.rows) : await writer.lackingDetail();
  const { rows, failures, spent } = await source.addDetails(partition, wanted);
  await writer.addDetails(rows);
  const hasAny = rows.some((row, index) => row !== wanted[index]);
  return { failures: detailFailuresOf(failures), asked: wanted.length, spent, hasAny };
}

/** What the ledger says of an answer until it is judged. */
function firstFinding(checkReason: string | undefined, failure: Failure | null): Omit<Finding, 'span'> {
  if (checkReason)
    return { outcome: 'check', evidence: `asked for ${checkReason}${failure ? `: ${failure.message}` : ''}` };
  return failure ? findingOf(failure) : { outcome: 'pending', evidence: 'awaits its evidence' };
}
