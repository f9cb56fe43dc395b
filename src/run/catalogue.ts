import { endsLikeLimit, judgeCatalogue } from '../judge/listing.js';
import type { Finding } from '../model/ledger.js';
import { countReading, emptyFinding, isEmpty, type Reading, readListing, recordFindings } from './listing.js';
import type { Running } from './running.js';
import { labelOf, type Stream } from './stream.js';

/** Reads each partition of one catalogue whole. */
export async function runCatalogue(run: Running, streams: readonly Stream[], onEach = () => {}): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const stream of streams) {
    const reading = await readSteadily(run, stream);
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

/** Rows that move while the pages are read come twice and hide others. A second reading shows whether they did. */
async function readSteadily(run: Running, stream: Stream): Promise<Reading> {
  const read = () =>
    readListing(
      run,
      stream,
      () => ({ span: null }),
      () => null,
      [],
    );
  const judge = ({ listing }: Reading) => judgeCatalogue(listing, stream.source.window.row_cap);
  let reading = await read();
  if (reading.failure) run.leftAlone.add(labelOf(stream));
  if (reading.failure || isEmpty(reading)) return reading;

  let finding: Pick<Finding, 'outcome' | 'evidence'> = judge(reading);
  const { repeats, total, distinct, cut } = reading.listing;
  if (repeats > 0 && total !== distinct && !cut) {
    const first = reading;
    await recordFindings(run, first, [{ span: null, outcome: 'split', evidence: `${repeats} rows came on two pages` }]);
    const second = await read();
    reading = { ...second, arrived: first.arrived + second.arrived };
    if (reading.failure || isEmpty(reading)) return reading;
    const before = new Set(first.collected.rows.map(({ keyHash }) => keyHash));
    const after = new Set(second.collected.rows.map(({ keyHash }) => keyHash));
    const differs = before.size !== after.size || [...after].some((key) => !before.has(key));
    finding =
      differs && second.listing.repeats > 0 && second.listing.total !== second.listing.distinct
        ? {
            outcome: 'truncated',
            evidence: 'the order of the rows changes between pages, which hides some. Ask for a fixed sort order',
          }
        : judge(second);
  }
  const { listing } = reading;
  if (
    finding.outcome === 'complete' &&
    listing.total === null &&
    listing.end.kind === 'doubtful' &&
    endsLikeLimit(listing)
  ) {
    const message = `${labelOf(stream)}: the pages end after ${listing.rows} rows as a depth limit would (${listing.end.reason}). A \`total\` would tell`;
    run.tally.warn({ code: 'doubtful_end', message });
  }
  await recordFindings(run, reading, [{ span: null, ...finding }]);
  return reading;
}
