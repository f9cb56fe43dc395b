// `verify --sample` on archives in which differences were planted after the first load.
import { DAY } from '../../src/core/duration.js';
import { verifySample } from '../../src/operations/verify/verify-sample.js';
import { dice, seeded } from './dice.js';
import { simulatedClients } from './system/clients.js';
import { Life } from './system/life.js';
import { openMemoryStorage } from './system/memory-store.js';
import { honestSetup } from './system/setup.js';
import { bodyOf, queryOf, serve } from './system/site.js';
import { startOfDay } from './system/world.js';

export interface AuditRun {
  /** The bound is no less than the true share of days that differ. */
  readonly holds: boolean;
  /** Days that were called differing and do not differ, or could not be asked. */
  readonly wrongDays: number;
}

export const LEAST_SHARE_HOLDING = 0.95;

export async function playAudit(seed: number): Promise<AuditRun> {
  const roll = dice(seeded(seed));
  const partitions = roll.chance(0.3) ? ['a', 'b'] : [null];
  const setup = { ...honestSetup('archive', roll), days: roll.between(70, 110), lookback: 5, partitions };
  const life = new Life(setup, roll, { openStorage: openMemoryStorage });
  await life.load();

  const { world, dataset, storage } = life;
  const [share, isStretch] = [roll.next() * 0.4, roll.chance(0.5)];
  const planted = new Set<string>();
  for (const partition of partitions) {
    for (let day = life.start; day < life.today - 7 * DAY; day += DAY) {
      if (!(isStretch ? day < life.start + share * setup.days * DAY : roll.chance(share))) continue;
      const item = world.served().find((each) => startOfDay(each.at) === day && each.partitions.includes(partition));
      if (!item || roll.chance(0.3)) world.amend(world.publish(day), { partitions: [partition] });
      else if (roll.chance(0.5)) world.amend(item);
      else world.delete(item);
      planted.add(`${partition} ${day}`);
    }
  }

  const clock = { now: () => world.now, sleep: async () => {} };
  const { signal } = new AbortController();
  const respond = (url: string) => {
    const reply = serve(setup, world, queryOf(url, world.now));
    return 'items' in reply ? { status: 200, text: bodyOf(setup, reply) } : reply;
  };
  const clients = simulatedClients(respond, clock, signal);
  const context = { dataset, store: storage.store, clock, env: {}, emit() {}, signal, clients };
  const { sample } = await verifySample(context, { sample: roll.between(10, 30), seed });
  const unplanted = sample.differing.filter(
    ({ partition, start }) => !planted.has(`${partition} ${Date.parse(start)}`),
  );
  return {
    holds: planted.size / sample.drawn_from <= sample.at_most,
    wrongDays: unplanted.length + sample.failed.length,
  };
}
