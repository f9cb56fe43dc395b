import { sort } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import { contains } from '../../core/span.js';
import type { RunContext } from '../context.js';
import { labelOf, lifeOfStream, type Stream, streamsOf } from '../stream.js';

/** A partition with stored rows. Its answers show that a source is not blank where another partition has no rows. */
export interface Lender {
  readonly stream: Stream;
  /** The time of its newest row. */
  readonly newest: number;
}

/** Tries the longest lives first, as tests must stay within the lender's. */
async function findLender(run: RunContext, source: SourceConfig, borrower?: Stream): Promise<Lender | null> {
  if (source.partitions.length < 2 || (await run.store.newestTime(source)) === null) return null;
  const lengthOf = ({ lifetime }: Stream) => Math.min(lifetime.end, run.now) - Math.max(lifetime.start, -run.now);
  for (const stream of sort(streamsOf(source), (each) => -lengthOf(each))) {
    if (stream.partition === borrower?.partition || run.stopped.has(labelOf(stream))) continue;
    const [newest] = await run.store.knownTimes(stream.name, run.now, 1);
    if (newest !== undefined && contains(lifeOfStream(stream, run.now), newest)) return { stream, newest };
  }
  return null;
}

/** Finds a lender once for all the partitions of a source, and again only while there is none that can be asked. */
export function sharedLender(run: RunContext, source: SourceConfig): (borrower: Stream) => Promise<Lender | null> {
  let known: Lender | null = null;
  return async (borrower) => {
    if (!known || known.stream.partition === borrower.partition || run.stopped.has(labelOf(known.stream)))
      known = await findLender(run, source, borrower);
    return known;
  };
}
