import type { Warning } from '../../core/events.js';
import { intersect, type Span } from '../../core/span.js';
import type { DatasetContext } from '../../sync/context.js';
import { refetchSpans } from '../../sync/run.js';
import { isSameStream, type Stream } from '../../sync/stream.js';

/** Fetches some time of one stream again. `isWhole` is false if any of it did not come. Gaps in other time do not count. */
export async function refetchStream(context: DatasetContext, stream: Stream, spans: readonly Span[]) {
  const partition = Object.entries(stream.partition.values).map(([name, value]) => `${name}=${value}`);
  const summary = await refetchSpans(context, spans, stream.source.name, partition);
  const lacking = [...summary.gaps, ...summary.unconfirmed]
    .filter((gap) => isSameStream(gap, stream.name))
    .map(({ start, end }) => ({ start: start ? Date.parse(start) : -Infinity, end: end ? Date.parse(end) : Infinity }));
  const isWhole = intersect(lacking, spans).length === 0;
  const message = `${stream.source.name}: some of the time that was asked for again did not come. ${summary.repair.join('; ')} fetches it.`;
  const warnings: Warning[] = [...summary.warnings, ...(isWhole ? [] : [{ code: 'not_verified', message }])];
  return { isWhole, warnings };
}
