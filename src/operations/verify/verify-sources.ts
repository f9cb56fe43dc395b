import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import type { Warning } from '../../core/events.js';
import { Failure } from '../../core/failure.js';
import { dayOf } from '../../core/grid.js';
import { isoOrNull } from '../../core/iso.js';
import { parseRange } from '../../core/period.js';
import { ALL_TIME, intersection } from '../../core/span.js';
import { isRound } from '../../coverage/judge/answer.js';
import { openSources } from '../../source/open-sources.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import type { SourceVerification } from '../../sync/results.js';
import { refetchSpans } from '../../sync/run.js';
import { rangeEverAsked } from '../../sync/run-plan.js';
import { selectStreams } from '../../sync/select-streams.js';
import type { Stream } from '../../sync/stream.js';
import {
  canCount,
  countAtSource,
  countsAgree,
  MOST_NARROWING_REQUESTS,
  narrow,
  type Period,
  periodsOf,
} from './source-counts.js';

type SourceCheck = SourceVerification['checks'][number];

const MOST_FAILURES_IN_A_ROW = 3;

/** Compares the number of stored rows with the sources' own counts, month by month. */
export async function verifyAgainstSources(
  context: DatasetContext,
  options: GapOptions & { repair?: boolean | undefined },
): Promise<SourceVerification> {
  const { dataset, store, clock } = context;
  const now = clock.now();
  const streams = selectStreams(dataset, options);
  const named = [...new Set(streams.map(({ source }) => source))];
  const sources = named.filter(canCount);
  if (sources.length === 0) {
    throw new UsageError(
      phrase`No source has a \`count\` or an exact \`total\` to compare with. Add one to the config, or name a totals file: ${backfill('verify', 'totals.csv')}.`,
    );
  }
  const ever = rangeEverAsked(await store.runs());
  const range = ever && intersection(parseRange(options, dataset.timezone, now), ever);
  if (range) await store.review.prepareToRead();
  const periods: Period[] = [];
  for (const stream of streams)
    if (range && canCount(stream.source)) periods.push(...(await periodsOf(context, stream, range)));
  if (periods.length === 0)
    throw new UsageError(
      phrase`Nothing has been fetched in this range, so there is nothing to verify. Run ${backfill('--from', 'DATE')} first.`,
    );

  const warnings: Warning[] = named
    .filter((source) => !canCount(source))
    .map(({ name }) => ({
      code: 'not_verified',
      message: `${name}: it has no \`count\` or exact \`total\` to compare with`,
    }));
  const checks = await compareAll(context, periods, !options.repair);
  const differing = periods.filter(
    (period) => checks.get(period)?.ok === false && checks.get(period)?.expected !== null,
  );
  if (options.repair) {
    for (const source of sources) {
      const spans = differing.flatMap(({ stream, span }) => (stream.source === source ? [span ?? ALL_TIME] : []));
      if (spans.length > 0)
        warnings.push(...(await refetchSpans(context, spans, source.name, options.partition)).warnings);
    }
    for (const [period, check] of await compareAll(context, differing, true)) checks.set(period, check);
  }
  const passed = [...checks.values()].filter(({ ok }) => ok).length;
  await store.review.recordAudit('counts', { checks: checks.size, passed });
  return { ok: passed === checks.size, checks: [...checks.values()], warnings };
}

async function compareAll(context: DatasetContext, periods: readonly Period[], narrows: boolean) {
  const opened = openSources(context);
  const checks = new Map<Period, SourceCheck>();
  const failures = new Map<Stream, Failure[]>();
  try {
    for (const period of periods) {
      const { stream, span } = period;
      const inARow = failures.get(stream) ?? [];
      const counted = inARow[MOST_FAILURES_IN_A_ROW - 1] ?? (await countAtSource(context, opened, period));
      failures.set(stream, counted instanceof Failure ? [...inARow, counted] : []);
      const expected = counted instanceof Failure ? null : counted;
      const actual = await context.store.countServed(stream.name, span);
      const isCapped = expected !== null && expected < actual && isRound(expected);
      const ok = expected !== null && countsAgree(period, expected, actual);
      const lower = ok
        ? 'the source has dropped its oldest records, which are kept'
        : isCapped
          ? 'a round count may itself be capped'
          : null;
      const note = counted instanceof Failure ? counted.message : expected === actual ? null : lower;
      const label = span && dayOf(span.start, stream.source.timezone).slice(0, stream.grid.unit === 'year' ? 4 : 7);
      checks.set(period, {
        ...stream.name,
        period: label,
        start: isoOrNull(span?.start),
        end: isoOrNull(span?.end),
        expected,
        actual,
        ok,
        note,
      });
      context.emit({ type: 'progress', done: checks.size / periods.length, requests: opened.requests(), rows: 0 });
    }
    const mostRequests = opened.requests() + MOST_NARROWING_REQUESTS;
    for (const [period, check] of narrows ? checks : []) {
      const { stream, span } = period;
      const { ok, expected, actual } = check;
      if (ok || !span || expected === null) continue;
      const differences = await narrow(context, opened, stream, { span, expected, actual }, mostRequests);
      checks.set(period, { ...check, differences });
    }
    return checks;
  } finally {
    await opened.close();
  }
}
