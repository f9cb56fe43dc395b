import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { drawUnits, upperBound } from '../../src/coverage/sampling.js';
import { playAudit } from '../simulation/audits.js';
import { dice, seeded } from '../simulation/dice.js';
import { Life } from '../simulation/system/life.js';
import { openMemoryStorage } from '../simulation/system/memory-store.js';
import { honestSetup } from '../simulation/system/setup.js';

test('the bound is that of Clopper and Pearson', () => {
  expect(upperBound(0, 60)).toBeCloseTo(1 - 0.05 ** (1 / 60), 10);
  expect(upperBound(9, 10)).toBeCloseTo(0.95 ** (1 / 10), 10);
  expect(upperBound(1, 10)).toBeCloseTo(0.3942, 4);
  expect(upperBound(5000, 10_000)).toBeCloseTo(0.5083, 3);
  expect(upperBound(3, 3)).toBe(1);
});

test('a draw has each unit at most once, favours none, and follows its seed', () => {
  const stretches = [{ units: { start: 0, end: 3 } }, { units: { start: 10, end: 12 } }];
  const draw = (count, seed) => drawUnits(stretches, count, seed).map(({ unit }) => unit);
  expect(draw(99, 1).sort((a, b) => a - b)).toEqual([0, 1, 2, 10, 11]);
  expect(draw(3, 7)).toEqual(draw(3, 7));
  const drawn = range(1000).flatMap((seed) => draw(2, seed));
  for (const unit of [0, 1, 2, 10, 11])
    expect(Math.abs(drawn.filter((each) => each === unit).length - 400)).toBeLessThan(60);
});

test('on simulated archives, only planted days differ and the bound holds', async () => {
  for (const seed of range(1, 6)) expect(await playAudit(seed)).toEqual({ holds: true, wrongDays: 0 });
});

test('an update whose old window meets a restatement follows it', async () => {
  const roll = dice(seeded(1));
  const setup = { ...honestSetup('archive', roll), days: 170, rate: 1, paging: null, lookback: 'auto' };
  const life = new Life(setup, roll, { openStorage: openMemoryStorage });
  await life.load();
  const old = life.world.served().filter(({ at }) => at < life.today - 62 * 86_400_000);
  for (const item of old) life.world.amend(item, { cameUnseen: true });
  expect((await life.update()).records.amended).toBe(old.length);
});
