import { isDeepStrictEqual } from 'node:util';
import type { SourceConfig } from '../config/dataset.js';
import type { PagingHabits } from '../core/ledger.js';
import { mostEmptyPages } from '../source/paginate/habits.js';
import type { Store } from '../store/store.js';
import type { RunContext } from './context.js';

export async function recallHabits(store: Store, sources: readonly SourceConfig[]): Promise<Map<string, PagingHabits>> {
  const habits = new Map<string, PagingHabits>();
  for (const source of sources) habits.set(source.name, { ...(await store.sourceState(source)).learned.paging });
  return habits;
}

/** Keeps what the run saw of each source's pages for later runs. */
export async function rememberHabits(
  { store, habits, tally }: RunContext,
  sources: readonly SourceConfig[],
): Promise<void> {
  for (const source of sources) {
    const paging = habits.get(source.name) ?? {};
    const { learned } = await store.sourceState(source);
    if (isDeepStrictEqual(paging, learned.paging ?? {})) continue;
    await store.remember(source, { ...learned, paging });
    if (!paging.isEndless || paging.namesLastPage || learned.paging?.isEndless) continue;
    tally.warn({
      code: 'endless_pages',
      message: `${source.name}: its pages never say which is the last, so ${mostEmptyPages(paging)} empty ones in a row are taken for the end. Set \`pagination.has_next\` if it has such a flag`,
    });
  }
}
