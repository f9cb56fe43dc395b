import type { SourceConfig } from '../config/dataset.js';
import type { Learned } from '../core/ledger.js';
import { strategyOf } from './strategies/index.js';
import type { Advice, AdviceKey, Gap } from './summary.js';

function totalKeys({ count, total, total_is, isReadToEnd }: SourceConfig): AdviceKey[] {
  if (!isReadToEnd) return [];
  return count ? ['count'] : total && total_is === 'exact' ? ['total_is'] : [];
}

/** What to change for those of a source's gaps that asking again would leave as they are. */
export function adviceFor(source: SourceConfig, { totalExcess }: Learned, gaps: readonly Gap[]): Advice[] {
  const isOffset = totalExcess !== undefined && totalKeys(source).length > 0;
  const lasting = gaps.filter((gap) => gap.source === source.name && (isOffset || gap.outcome === 'truncated'));
  const keys = [...(isOffset ? [] : strategyOf(source).keysForCut(source)), ...totalKeys(source)];
  return adviceOver(lasting, isOffset ? 'total_offset' : 'cut_short', keys);
}

/** What to do about time that a source no longer serves. */
export const adviceForOutOfReach = ({ name }: SourceConfig, gaps: readonly Gap[]): Advice[] =>
  adviceOver(
    gaps.filter(({ source }) => source === name),
    'out_of_reach',
    ['sources'],
  );

/** `gaps` are of one source. */
function adviceOver(gaps: readonly Gap[], code: Advice['code'], keys: readonly AdviceKey[]): Advice[] {
  const instants = gaps.flatMap(({ start, end }) => (start && end ? [start, end] : [])).sort();
  return gaps
    .slice(0, 1)
    .map(({ source }) => ({ code, source, start: instants[0] ?? null, end: instants.at(-1) ?? null, keys }));
}
