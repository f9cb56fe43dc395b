import type { SourceConfig } from '../config/dataset.js';
import type { Warning } from '../core/events.js';
import { pathText, stepsOf } from '../records/path.js';
import type { RunContext } from './context.js';

/** The settings that can leave served rows out. */
function selectorsOf({ records, transform }: SourceConfig): string[] {
  const path = records === undefined ? '' : pathText(records);
  return [
    ...(stepsOf(path).some(({ filter }) => filter) ? [`the filter in \`records\` (${path})`] : []),
    ...(transform ? ['`transform`'] : []),
  ];
}

/** A warning for each source that has served rows in this run, and has none stored. Its filter may be mistyped. */
export async function emptySelectionWarnings(
  { id, store, dataset }: RunContext,
  sources: readonly SourceConfig[],
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const source of sources) {
    const selectors = selectorsOf(source);
    if (selectors.length === 0 || (await store.newestTime(source)) !== null) continue;
    const entries = [...(await store.ledgers(source)).values()].flat();
    if (!entries.some(({ run, outcome, rows }) => run === id && outcome === 'complete' && rows > 0)) continue;
    // Rows without a time show only as records, and an earlier source's may stand in their place.
    const names = dataset.sources.slice(0, source.time ? 0 : dataset.sources.indexOf(source)).map(({ name }) => name);
    if ((await store.review.countRecords({ sources: [...names, source.name], spans: [null] })) > 0) continue;
    const message = `${source.name}: the source served rows, and ${selectors.join(' or ')} left all of them out. Check its spelling and case`;
    warnings.push({ code: 'nothing_kept', message });
  }
  return warnings;
}
