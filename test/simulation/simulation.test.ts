import { mean, range } from 'd3-array';
import { expect, test } from 'vitest';
import { failuresOf, MOST_MEAN_COST, replayCommand, simulations } from './simulations.js';

const SEEDS = { scan: 10, 'first load': 6, life: 3 };

const played = new Map();

/** Plays a simulation's seeds once, for whichever test asks first. */
async function resultsOf(simulation) {
  if (!played.has(simulation)) {
    const results = [];
    for (const seed of range(1, SEEDS[simulation.level] + 1)) results.push(await simulation.play(seed));
    played.set(simulation, results);
  }
  return played.get(simulation);
}

for (const simulation of simulations) {
  test(simulation.name, async () => {
    const failures = failuresOf(simulation, await resultsOf(simulation));
    expect(failures.map((result) => [replayCommand(simulation, result), result.violation])).toEqual([]);
  });
}

test('limited sources take few more requests than the fewest possible', async () => {
  const results = [];
  for (const simulation of simulations.filter(({ isLimited }) => isLimited))
    results.push(...(await resultsOf(simulation)));
  expect(mean(results, ({ cost }) => cost)).toBeLessThanOrEqual(MOST_MEAN_COST);
});

test('a cap that wanders may lose rows in one run of a hundred, and no other behaviour in any', () => {
  const failing = (name, kinds) => {
    const results = range(200).map((seed) => ({ seed, violation: kinds[seed] ? { kind: kinds[seed] } : null }));
    const simulation = simulations.find((each) => each.name === name);
    return failuresOf(simulation, results).length;
  };
  expect(failing('scan: cap that wanders', ['lost', 'lost'])).toBe(0);
  expect(failing('scan: cap that wanders', ['lost', 'lost', 'lost'])).toBe(3);
  expect(failing('scan: cap that wanders', ['endless'])).toBe(1);
  expect(failing('scan: cap that drops', ['lost'])).toBe(1);
});
