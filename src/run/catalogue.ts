import { endsLikeLimit, judgeCatalogue } from '../judge/listing.js';
import { countReading, emptyFinding, isEmpty, type Reading, readListing, recordFindings } from './listing.js';
import type { Running } from './running.js';
import { labelOf, type Stream } from './stream.js';

/** Reads each partition of one catalogue whole. */
export async function runCatalogue(run: Running, streams: readonly Stream[], onEach = () => {}): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const stream of streams) {
    const reading = await readWhole(run, stream);
    readings.push({ ...reading, collected: { ...reading.collected, rows: [] } });
    onEach();
  }
  for (const reading of readings.filter(isEmpty))
    await recordFindings(run, reading, [{ span: null, ...emptyFinding(run, reading.stream) }]);
  return readings;
}

export async function runCatalogueAndCount(
  run: Running,
  streams: readonly Stream[],
  onEach: () => void,
): Promise<void> {
  for (const reading of await runCatalogue(run, streams, onEach)) countReading(run, reading);
}

async function readWhole(run: Running, stream: Stream): Promise<Reading> {
  const { window } = stream.source;
  const reading = await readListing(
    run,
    stream,
    () => ({ span: null, isIndivisible: true }),
    () => null,
    [],
  );
  if (reading.failure) run.leftAlone.add(labelOf(stream));
  if (reading.failure || isEmpty(reading)) return reading;

  const finding = judgeCatalogue(reading.listing, window.row_cap);
  const { listing } = reading;
  if (
    finding.outcome === 'complete' &&
    listing.total === null &&
    listing.end.kind === 'doubtful' &&
    endsLikeLimit(listing)
  ) {
    const message = `${labelOf(stream)}: the pages end after ${listing.rows} rows as a depth limit would (${listing.end.reason}). A \`total\` would tell`;
    run.tally.warn({ code: 'doubtful_end', subject: labelOf(stream), message });
  }
  await recordFindings(run, reading, [{ span: null, ...finding }]);
  return reading;
}
