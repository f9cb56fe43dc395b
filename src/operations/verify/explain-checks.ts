// A check of a totals file says only that its time differs. The sources' own counts may say where.
import { ExplainedError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { intersection, type Span } from '../../core/span.js';
import { openSources, type Sources } from '../../source/open-sources.js';
import type { DatasetContext } from '../../sync/context.js';
import type { CountDifference } from '../../sync/results.js';
import { rangeEverAsked } from '../../sync/run-plan.js';
import { type Stream, streamsOf } from '../../sync/stream.js';
import type { TotalsCheck } from './checks.js';
import { canCount, countAtSource, countsAgree, MOST_NARROWING_REQUESTS, narrow, periodsOf } from './source-counts.js';

/** Months are still counted after narrowing has stopped, up to this many requests in all. */
const MOST_REQUESTS = 2 * MOST_NARROWING_REQUESTS;

const mayHoldRecords = ({ partition }: Stream, { filters }: TotalsCheck) =>
  [...filters].every(([name, value]) => (partition.values[name] ?? value)?.toLowerCase() === value?.toLowerCase());

/** Null if a month could not be counted, or there is none. */
async function differencesIn(context: DatasetContext, opened: Sources, streams: readonly Stream[], range: Span) {
  let differences: CountDifference[] | null = null;
  for (const stream of streams) {
    for (const period of await periodsOf(context, stream, range)) {
      const { span } = period;
      if (!span || opened.requests() >= MOST_REQUESTS) return differences?.length ? differences : null;
      const expected = await countAtSource(context, opened, period);
      if (expected instanceof Failure) throw expected;
      const actual = await context.store.countServed(stream.name, span);
      differences ??= [];
      if (!countsAgree(period, expected, actual))
        differences.push(
          ...(await narrow(context, opened, stream, { span, expected, actual }, MOST_NARROWING_REQUESTS)),
        );
    }
  }
  return differences;
}

/** For each check that they can speak to, the months or days in which the sources count other rows than are stored. */
export async function explainChecks(context: DatasetContext, checks: readonly TotalsCheck[]) {
  const explained = new Map<TotalsCheck, CountDifference[]>();
  const sources = context.dataset.sources.filter((source) => source.hasWindows && canCount(source));
  const ever = checks.length > 0 && sources.length > 0 && rangeEverAsked(await context.store.runs());
  if (!ever) return explained;
  await context.store.review.prepareToRead();
  const allStreams = sources.flatMap(streamsOf);
  let opened: Sources | undefined;
  try {
    opened = openSources(context, context.clients);
    for (const check of checks) {
      if (opened.requests() >= MOST_REQUESTS) break;
      const range = intersection(check.span, ever);
      const streams = allStreams.filter((stream) => mayHoldRecords(stream, check));
      const differences = range && (await differencesIn(context, opened, streams, range));
      if (differences) explained.set(check, differences);
    }
  } catch (error) {
    // The checks stand without their explanation.
    if (!(error instanceof Failure || error instanceof ExplainedError)) throw error;
    const message = `The source could not be asked where the difference lies: ${context.dataset.redact(error.message)}`;
    context.emit({ type: 'log', level: 'info', message });
  } finally {
    await opened?.close();
  }
  return explained;
}
