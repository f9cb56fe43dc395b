import type { Source } from '../config/dataset.js';
import type { Learned } from '../model/ledger.js';
import type { Advice, AdviceKey, Gap } from './summary.js';

function totalKeys({ count, total, total_is, kind }: Source): AdviceKey[] {
  if (kind === 'feed') return [];
  return count ? ['count'] : total && total_is === 'exact' ? ['total_is'] : [];
}

/** The keys that decide how much of a list that cannot be narrowed is fetched. */
function keysForCut(source: Source): AdviceKey[] {
  const { kind, pagination, window, filePerUnit } = source;
  // `gaps` reads a feed as deep as it goes, whatever its `max_pages`.
  if (kind === 'feed') return ['since'];
  const keys: (AdviceKey | false)[] = [
    pagination != null && 'pagination.max_pages',
    kind === 'archive' && window.unit !== 'second' && !filePerUnit && 'window.unit',
    kind === 'archive' ? 'window.split_by' : 'partitions',
    window.row_cap !== undefined && 'window.row_cap',
  ];
  return [...keys.filter((key) => key !== false), ...totalKeys(source)];
}

/** What to change for those of a source's gaps that asking again would leave as they are. */
export function adviceFor(source: Source, { totalExcess }: Learned, gaps: readonly Gap[]): Advice[] {
  const isOffset = totalExcess !== undefined && totalKeys(source).length > 0;
  const lasting = gaps.filter((gap) => gap.source === source.name && (isOffset || gap.outcome === 'truncated'));
  if (lasting.length === 0) return [];
  const instants = lasting.flatMap(({ start, end }) => (start && end ? [start, end] : [])).sort();
  return [
    {
      code: isOffset ? 'total_offset' : 'cut_short',
      source: source.name,
      start: instants[0] ?? null,
      end: instants.at(-1) ?? null,
      keys: isOffset ? totalKeys(source) : keysForCut(source),
    },
  ];
}
