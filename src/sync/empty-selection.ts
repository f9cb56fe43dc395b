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
  { store, fitting }: RunContext,
  sources: readonly SourceConfig[],
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const source of sources) {
    const selectors = selectorsOf(source);
    if (selectors.length === 0 || !fitting.has(source.name) || (await store.newestTime(source)) !== null) continue;
    if ((await store.review.countRecords({ sources: [source.name], spans: [null] })) > 0) continue;
    const message = `${source.name}: the source served rows, and ${selectors.join(' or ')} left all of them out. Check its spelling and case`;
    warnings.push({ code: 'nothing_kept', message });
  }
  return warnings;
}
