import { sum } from 'd3-array';
import { expect, test } from 'vitest';
import { budgetedSetups, inSmallRuns } from './system/budgeted.js';
import type { Life } from './system/life.js';
import { type Behaviour, play } from './system/play.js';

const SEEDS = [1, 2, 3];

async function requestsOf(setup: Behaviour['setup'], load: (life: Life) => Promise<unknown>): Promise<number> {
  const counts: number[] = [];
  const live = (life: Life) => load(life).then(() => counts.push(life.requests));
  for (const seed of SEEDS) expect((await play({ kind: 'archive', setup, live }, seed)).violation).toBeNull();
  return sum(counts);
}

test.each(Object.entries(budgetedSetups))(
  'runs of 25 requests cost at most 1.5 times one run: %s',
  async (_, setup) => {
    const atOnce = await requestsOf(setup, (life) => life.load());
    const inParts = await requestsOf(setup, (life) => inSmallRuns(life, { maxRequests: 25 }, () => life.load()));
    expect(inParts / atOnce).toBeLessThanOrEqual(1.5);
  },
);
