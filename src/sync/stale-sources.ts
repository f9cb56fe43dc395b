import type { SourceConfig } from '../config/dataset.js';
import { DAY, formatDuration } from '../core/duration.js';
import type { Warning } from '../core/events.js';
import { dayOf } from '../core/grid.js';
import type { RunContext } from './context.js';
import { hasDates } from './stream.js';
/** A warning for each source whose newest record is older than its `stale_after`. */
export async function staleSourceWarnings(
  { store, dataset, now }: RunContext,
  sources: readonly SourceConfig[],
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const source of sources) {
    if (source.stale_after === undefined || source.lifetime.end < now) continue;
    const newest = await store.newestTime(source);
    if (newest !== null && now - newest <= source.stale_after + (hasDates(dataset, source) ? DAY : 0)) continue;
    const age = newest === null ? 'it has no record' : `its newest record is of ${dayOf(newest, dataset.timezone)}`;
    const message = `${source.name}: ${age}, and stale_after is ${formatDuration(source.stale_after)}. It may have moved or stopped`;
    warnings.push({ code: 'stale_source', message });
  }
  return warnings;
}
