import { collectWindow } from '../collect/collect-window.js';
import type { Ask } from '../collect/collected.js';
import type { Listing } from '../judge/listing.js';
import type { Finding } from '../model/ledger.js';
import type { Span } from '../model/span.js';
import { pathText } from '../records/path.js';
import { type Delivered, deliver, type Errand } from './deliver.js';
import { targetOf } from './fetch-window.js';
import { withoutFailedDetails } from './findings.js';
import { listingFrom } from './outline.js';
import type { Running } from './running.js';
import { labelOf, type Stream } from './stream.js';

/** A feed or a catalogue, read once. */
export interface Reading extends Delivered {
  readonly stream: Stream;
  readonly listing: Listing;
}

export async function readListing(
  run: Running,
  stream: Stream,
  ask: () => Ask,
  span: Errand['span'],
  coveredBefore: readonly Span[],
): Promise<Reading> {
  const { source, name } = stream;
  const target = targetOf(run, run.clients, stream);
  const mustFit = !run.fitting.has(source.name);
  const collect = () => collectWindow(target, { ...ask(), habits: run.habits.get(source.name) });
  const delivered = await deliver(run, target, {
    stream: name,
    run: run.id,
    coveredBefore,
    mustFit,
    collect,
    span,
  });
  const { rows, misfit, warnings } = delivered.collected;
  if (rows.length > 0 && !misfit) run.fitting.add(source.name);
  if (!misfit) for (const warning of warnings) run.tally.warnOfAnswer(warning);
  return { ...delivered, stream, listing: listingFrom(run.dataset, source, delivered.collected) };
}

export function countReading({ tally }: Running, { stream, listing, arrived, fingerprints, collected }: Reading): void {
  tally.rowsSeen += listing.distinct;
  tally.addRows(labelOf(stream), fingerprints, arrived);
  tally.addTotal(stream.source.name, collected.total);
}

export const recordFindings = (
  { store }: Running,
  { answer, details, stream }: Reading,
  findings: readonly Finding[],
): Promise<void> => store.recordVerdicts([{ answer, findings: withoutFailedDetails(findings, details, stream.grid) }]);

export const isEmpty = ({ failure, listing }: Reading): boolean => !failure && listing.rows === 0;

/** An empty listing is believed only where another partition of its source had rows. */
export function emptyFinding(run: Running, { source }: Stream): Pick<Finding, 'outcome' | 'evidence'> {
  if (run.fitting.has(source.name))
    return { outcome: 'complete', evidence: 'end_of_pages: no rows, and another partition had some' };
  const cause = source.records ? `nothing at \`records\` (${pathText(source.records)})` : 'an empty list';
  return {
    outcome: 'failed',
    evidence: `no records: the first page has ${cause}. Check the config with \`backfill preview\``,
  };
}
