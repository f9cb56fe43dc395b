// Datasets that are loaded and updated in runs with few requests each.
import { DAY } from '../../../src/core/duration.js';
import type { Summary } from '../../../src/sync/summary.js';
import type { Dice } from '../dice.js';
import { capped, paged } from './first-loads.js';
import type { Life } from './life.js';
import { Violation } from './oracle.js';
import type { Behaviour } from './play.js';
import type { Setup } from './setup.js';

const MOST_RUNS = 60;

/** Repeats a command until it is complete. An honest source must never be blamed for what the budget left undone. */
export async function inSmallRuns(life: Life, limits: Life['limits'], command: () => Promise<Summary>): Promise<void> {
  life.limits = limits;
  for (let runs = 1; ; runs++) {
    const before = life.requests;
    const { complete, gaps, unconfirmed, budget } = await command();
    const sent = life.requests - before;
    if (sent > (limits.maxRequests ?? Infinity)) throw new Violation('endless', `a run sent ${sent} requests`);
    const blamed = [...gaps, ...unconfirmed].find(({ outcome }) => outcome !== 'not_tried');
    if (blamed) throw new Violation('needless gap', `${blamed.outcome}: ${blamed.reason}`);
    if (complete) break;
    if (runs === MOST_RUNS) throw new Violation('endless', `${runs} runs, the last with ${JSON.stringify(budget)}`);
  }
  life.limits = {};
}

const long = (d: Dice): Partial<Setup> => ({
  days: d.between(200, 260),
  paging: null,
  config: { window: { max: '10d' } },
});

export const budgetedSetups: Record<string, (dice: Dice) => Partial<Setup>> = {
  'a long archive': long,
  'a cap': (d) => ({ ...capped(d), days: d.between(250, 350), paging: null }),
  pages: (d) => ({ ...paged(d), days: d.between(250, 350), config: { window: { max: '365d' } } }),
  partitions: (d) => ({ paging: null, days: d.between(90, 130), rate: 6, partitions: ['a', 'b', 'c', 'd', 'e', 'f'] }),
};

function budgeted(kind: Setup['kind'], setup: Behaviour['setup'], least: number, newestFirst = false): Behaviour {
  return {
    kind,
    setup,
    async live(life) {
      const limits = { maxRequests: life.dice.between(least, 30), newestFirst };
      await inSmallRuns(life, limits, () => life.load());
      life.world.pass(3 * DAY);
      const recent = life.world.served().filter(({ at }) => at > life.today - 8 * DAY);
      if (recent[0] && kind !== 'feed') life.world.amend(recent[0]);
      if (recent[3] && kind === 'archive') life.world.delete(recent[3]);
      await inSmallRuns(life, limits, () => life.update());
    },
  };
}

export const budgetedLives: Record<string, Behaviour> = {
  ...Object.fromEntries(
    Object.entries(budgetedSetups).map(([name, setup]) => [`budget: ${name}`, budgeted('archive', setup, 15)]),
  ),
  'budget: a tiny one': budgeted('archive', () => ({ paging: null }), 5),
  'budget: newest first under a cap': budgeted('archive', budgetedSetups['a cap'], 15, true),
  'budget: newest first in partitions': budgeted('archive', budgetedSetups.partitions, 15, true),
  'budget: a feed': budgeted('feed', () => ({ days: 60, paging: 'offset', pageSize: 8 }), 12),
  'budget: catalogues': budgeted('catalogue', () => ({ partitions: ['a', 'b', 'c', 'd', 'e', 'f'], rate: 6 }), 12),
};
