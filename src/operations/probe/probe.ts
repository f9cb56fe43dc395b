import { backfill, phrase } from '../../core/command-line.js';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import type { Failure } from '../../core/failure.js';
import { toTime, toUnits } from '../../core/grid.js';
import { parseRange } from '../../core/period.js';
import { intersection, type Span, sameSpan, widthOf } from '../../core/span.js';
import { missingCount } from '../../coverage/judge/answer.js';
import { probeLimits } from '../../coverage/plan/probe.js';
import { openSources, type Sources } from '../../source/open-sources.js';
import { readAnswer } from '../../source/read-answer.js';
import { DigestBuilder } from '../../sync/answer-digest.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import type { ProbeResult } from '../../sync/results.js';
import { trialStream } from '../../sync/select-streams.js';
import { lifeOfStream, type Stream, sourcesNamed, unitsInDay } from '../../sync/stream.js';

type Probed = ProbeResult['sources'][number];

/** Finds each archive's row cap and span limit, and remembers them. It stores no record. */
export async function probeSources(context: DatasetContext, options: GapOptions): Promise<ProbeResult> {
  const { dataset, clock, store } = context;
  const now = clock.now();
  const archives = sourcesNamed(dataset, options.source).filter(
    ({ hasWindows, filePerUnit, window }) => hasWindows && !filePerUnit && window.end !== 'open',
  );
  if (archives.length === 0)
    throw new UsageError(
      phrase`Only a source with {from} and {to} in its request can be probed. Try ${backfill('preview')}.`,
    );
  if (options.from === undefined)
    throw new UsageError(
      phrase`Name a range that has many records, as in ${backfill('probe', '--from', '2020', '--to', '2023')}.`,
    );
  const range = parseRange(options, dataset.timezone, now);
  await store.prepare();
  const opened = openSources(context);
  try {
    const sources: Probed[] = [];
    for (const source of archives) {
      const stream = trialStream(dataset, source, options, range, now);
      sources.push(await probeStream(context, opened, stream, intersection(range, lifeOfStream(stream, now))));
    }
    return { requests: opened.requests(), sources };
  } finally {
    await opened.close();
  }
}

async function probeStream(
  context: DatasetContext,
  opened: Sources,
  stream: Stream,
  range: Span | null,
): Promise<Probed> {
  const { source, grid } = stream;
  const unknown = { name: source.name, row_cap: null, byte_cap: null, max_span_days: null };
  if (!range)
    return {
      ...unknown,
      tried: [],
      problem: 'it is not asked for any of this range. See `since`, `until` and `covers`',
    };
  const length = grid.length;
  const daysIn = (units: number) => Number(((units * length) / DAY).toFixed(2));
  const tries: { window: Span; rows: number; failure: Failure | null }[] = [];
  const known = {
    maxWidth: Infinity,
    day: unitsInDay(source),
    declaredCap: null,
    rememberedCap: null,
    filePerUnit: false,
  };

  const { facts, widest } = await probeLimits(toUnits(grid, range), known, async (window) => {
    if (tries.some(({ failure }) => failure?.kind === 'blocked' || failure?.details.halts)) return null;
    const digests = new DigestBuilder(context.dataset, stream);
    const request = { span: toTime(grid, window), partition: stream.partition, retryTimeouts: false };
    const answer = await readAnswer(opened.of(source), request, digests);
    if (answer.misfit) throw new UsageError(answer.misfit);
    tries.push({ window, rows: digests.rows, failure: answer.failure });
    return answer.failure ? null : digests.finish(answer, window);
  });

  const {
    observations,
    limits: { cap },
  } = facts;
  const tried = tries
    .toSorted((a, b) => widthOf(a.window) - widthOf(b.window))
    .map(({ window, rows, failure }) => {
      const answer = observations.answers.find(({ span }) => sameSpan(span, window));
      const lacking = answer ? missingCount(answer) : 0;
      const note = failure?.message ?? answer?.saidShort ?? (lacking > 0 ? `lacks ${lacking} known rows` : '');
      return { days: daysIn(widthOf(window)), rows: failure ? null : rows, note };
    });
  const refusal = tries.find(
    ({ failure }) =>
      failure && (failure.kind === 'blocked' || failure.details.halts || observations.answers.length === 0),
  )?.failure;
  const problem =
    refusal?.message ??
    (observations.maxima.withRows === 0 ? 'no answer had a record. Probe a range that has many' : null);
  if (problem) return { ...unknown, tried, problem };

  const row_cap = cap && cap.alike !== 'bytes' ? Math.min(...cap.cuts.map(({ rows }) => rows)) : null;
  const byte_cap = cap?.alike === 'bytes' ? observations.maxima.bytes : null;
  await context.store.remember(source, {
    ...(row_cap && { rowCap: row_cap }),
    ...(byte_cap && { byteCap: byte_cap }),
    ...(cap && { keeps: cap.keeps }),
    ...(widest && { maxSpan: widest * length }),
  });
  return { ...unknown, row_cap, byte_cap, max_span_days: widest && daysIn(widest), tried, problem };
}
