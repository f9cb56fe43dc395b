import { groups } from 'd3-array';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { parseRange } from '../../core/period.js';
import { intersect } from '../../core/span.js';
import { likelyTwin, type ShownRecord } from '../../history/twins.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import { finalTimeOfFirst } from '../../sync/unmatched.js';
import type { ReconciledRecord, Reconciliation } from './reconcile-result.js';

/** How far in time a twin is looked for. */
const NEAR = 7 * DAY;

/** Lists the records that only a later source has where the first source is final, and withdraws them if asked. */
export async function reconcileSources(
  context: DatasetContext,
  options: Omit<GapOptions, 'partition'> & { withdraw?: boolean | undefined },
): Promise<Reconciliation> {
  const { dataset, store, clock } = context;
  const [first, ...later] = dataset.sources.map(({ name }) => name);
  if (first === undefined || later.length === 0)
    throw new UsageError(`${dataset.name} has one source, so there is nothing to reconcile.`);
  if (options.source === first)
    throw new UsageError(`--source: the others are held against "${first}". Name one of: ${later.join(', ')}.`);
  const spans = intersect(await finalTimeOfFirst(context), [parseRange(options, dataset.timezone, clock.now())]);
  const unmatched = await store.review.listRecords({ sources: options.source ? [options.source] : later, spans });

  const shown = ({ recordId, source, at, fields }: ShownRecord): ReconciledRecord => ({
    record_id: recordId,
    source,
    time: new Date(at).toISOString(),
    key: Object.fromEntries(dataset.key.map((name) => [name, fields.get(name) ?? null])),
    fields: Object.fromEntries(fields),
  });
  const records: Reconciliation['records'][number][] = [];
  const weeks = groups(
    unmatched,
    ({ at }) => Math.floor(at / NEAR),
    ({ source }) => source,
  );
  for (const [week, bySource] of weeks) {
    for (const [source, own] of bySource) {
      context.signal.throwIfAborted();
      // A record whose key the later source has too is not the twin of another.
      const near = { start: (week - 1) * NEAR, end: (week + 2) * NEAR };
      const candidates = await store.review.listRecords({ sources: [first], spans: [near] }, source);
      for (const record of own) {
        const twin = likelyTwin(
          record,
          candidates.filter(({ at }) => Math.abs(at - record.at) <= NEAR),
          dataset.key,
        );
        records.push({ ...shown(record), twin: twin && { ...shown(twin.record), differs_in: twin.differsIn } });
      }
    }
  }
  const versions = options.withdraw ? unmatched.map(({ version }) => version) : [];
  return { dataset: dataset.name, records, withdrawn: versions.length > 0 ? await store.review.retire(versions) : 0 };
}
