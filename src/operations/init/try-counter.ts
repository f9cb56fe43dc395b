import { textAt } from './columns.js';
import { totalsIn } from './guess-total.js';
import { isOffset } from './paging-signs.js';
import type { Slot } from './request.js';
import { isNextPage, isSame, type Paging, type PagingTrial, type Sample } from './sampler.js';

/** Finds whether a number counts pages or rows, and from where, by how the rows move when it grows by one. */
export async function tryCounter({ sample }: PagingTrial, slot: Slot): Promise<Paging | null> {
  const at = (n: number) => sample({ slots: [slot], position: { n } });
  const paging = (type: 'page' | 'offset', start: number, first: Sample, second: Sample | null): Paging => ({
    slots: [slot],
    pagination: { type, start },
    pages: isNextPage(first, second) ? [first, second] : [first],
  });
  const [zero, one] = [await at(0), await at(1)];
  const start = zero && !isSame(zero, one) ? 0 : 1;
  const first = start === 0 ? zero : one;
  if (!first) return null;
  const size = first.entries.length;
  const following = start === 0 ? one : await at(2);
  const namedOffset = isOffset(slot.part.name);
  if (following && (size > 1 ? following.ids[0] === first.ids[1] : namedOffset))
    return paging('offset', start, first, await at(start + size));
  if (isNextPage(first, following)) return paging('page', start, first, following);
  if (!namedOffset && !(size > 2 && isSame(first, following))) return paging('page', start, first, following);
  // Some sources round an offset down to a whole page.
  const rounded = paging('offset', zero ? 0 : 1, first, await at(zero ? size : size + 1));
  return namedOffset || rounded.pages[1] ? rounded : paging('page', start, first, null);
}

/** Whether the two answers look like those of a filter such as `category=1` and `category=2`. */
function looksFiltered({ columns }: PagingTrial, first: Sample, second: Sample, start: number): boolean {
  if (second.entries.length > first.entries.length) return true;
  if (totalsIn(first)[0]?.isNamedTotal && totalsIn(first)[0]?.count !== totalsIn(second)[0]?.count) return true;
  return columns.some(({ path }) => {
    const [a = [], b = []] = [first, second].map(({ entries }) => entries.map((entry) => textAt(entry, path)));
    const echoes = a.every((text) => text === String(start)) && b.every((text) => text === String(start + 1));
    // The same values in the same order suggest a filter, as when two stations report the same days.
    const runsAlongside = b.length > 2 && new Set(a).size === a.length && b.every((text, at) => text === a[at]);
    return echoes || (runsAlongside && !/^[01]$/.test(a[0] ?? ''));
  });
}

/** As `tryCounter`, for a number whose name says nothing. It may be a filter, so the answers must rule that out. */
export async function tryUnnamedCounter(trial: PagingTrial, slot: Slot): Promise<Paging | null> {
  const paging = await tryCounter(trial, slot);
  const [first, second] = paging?.pages ?? [];
  if (!paging || !first || !second) return null;
  const { type, start = 0 } = paging.pagination ?? {};
  const at = (n: number) => trial.sample({ slots: [slot], position: { n } });
  if (type === 'offset') {
    // One row further on, a page ends with the first row of the next.
    const moved = await at(start + 1);
    return isSame(first, moved) || moved?.ids.at(-1) === second.ids[0] ? paging : null;
  }
  if (looksFiltered(trial, first, second, start)) return null;
  if (second.entries.length < first.entries.length) {
    const third = await at(start + 2);
    if (isNextPage(second, third) && isNextPage(first, third)) return null;
  }
  if (slot.part.where === 'path') return paging;
  // Without its page number a source gives the first page, or nothing. Without a filter it gives other records.
  const without = await trial.sample({ slots: [{ ...slot, fill: null }] });
  return !without || isSame(first, without) ? paging : null;
}
