// Archives with enough partitions to share evidence, and the cuts that may hit one of them or all.
import { range } from 'd3-array';
import { DAY } from '../../../src/core/duration.js';
import type { Dice } from '../dice.js';
import type { Life } from './life.js';
import { Violation } from './oracle.js';
import type { Behaviour } from './play.js';
import type { Limits, Setup } from './setup.js';

const LOOKBACK = 20;
/** An update of an honest source with steady rows may cost so many requests besides one for each partition. */
const MOST_EXTRA_REQUESTS = 2;

const market = (isSteady: boolean, d: Dice): Partial<Setup> => ({
  partitions: range(d.between(5, 6)).map((n) => `p${n}`),
  days: 45,
  isSteady,
  rate: isSteady ? d.oneOf([1, 1, 2]) : 7,
  restsOnWeekends: d.chance(0.5),
  time: 'date',
  paging: null,
  total: d.oneOf([null, null, null, 'answered']),
  lookback: LOOKBACK,
  config: { window: { max: '90d' } },
});

/** The rows that the next update should get of a partition. */
function rowsOfUpdate({ world }: Life, partition: string | null, since: number) {
  const start = Math.floor(since / DAY - LOOKBACK) * DAY;
  return world.served().filter(({ at, partitions }) => at >= start && partitions.includes(partition));
}

/** Each cut lies just under what the update needs, where it takes off few rows or none that are stored. */
const CUTS: Record<string, (d: Dice, needs: { rows: number; bytes: number; days: number }) => Partial<Limits>> = {
  'a cap': (d, { rows }) => ({ cap: Math.max(10, rows - d.between(1, 5)) }),
  'a cap in bytes': (d, { bytes }) => ({ byteCap: Math.max(700, bytes - d.between(1, 250)) }),
  'a clamp': (d, { days }) => ({ widest: days - d.between(1, 5), beyondWidest: d.oneOf(['start kept', 'end kept']) }),
  'wide is empty': (d, { days }) => ({ widest: days - d.between(1, 5), beyondWidest: 'empty' }),
};

function cutLife(cut: (typeof CUTS)[string], hits: 'one' | 'all'): Behaviour {
  return {
    kind: 'archive',
    setup: (d) => market(d.chance(0.7), d),
    async live(life) {
      const { world, setup, dice } = life;
      const victim = dice.oneOf(setup.partitions);
      const impose = (since: number) => {
        const rows = rowsOfUpdate(life, victim, since);
        const limits = cut(dice, {
          rows: rows.length,
          bytes: rows.reduce((sum, { json }) => sum + json.length, 0),
          days: Math.floor(world.now / DAY) - Math.floor(since / DAY) + LOOKBACK + 1,
        });
        for (const partition of hits === 'one' ? [victim] : setup.partitions) world.limits.set(partition, limits);
      };
      const isFromStart = hits === 'one' && dice.chance(0.25);
      if (isFromStart) impose(world.now);
      await life.load();
      const loadedAt = world.now;
      world.pass(dice.between(1, 4) * DAY);
      if (!isFromStart) impose(loadedAt);
      await life.update();
    },
  };
}

export const partitionLives: Record<string, Behaviour> = {
  'partitions: an update costs a request each': {
    kind: 'archive',
    setup: (d) => ({ ...market(true, d), total: null }),
    async live(life) {
      await life.load();
      life.world.pass(life.dice.between(1, 4) * DAY);
      const { requests } = await life.update();
      if (requests > life.setup.partitions.length + MOST_EXTRA_REQUESTS)
        throw new Violation('endless', `an update took ${requests} requests`);
    },
  },
  ...Object.fromEntries(
    Object.entries(CUTS).flatMap(([name, cut]) =>
      (['one', 'all'] as const).map((hits) => [`partitions: ${name} for ${hits}`, cutLife(cut, hits)]),
    ),
  ),
};
