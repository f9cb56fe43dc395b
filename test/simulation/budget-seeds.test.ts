import { expect, test } from 'vitest';
import { budgetedLives } from './system/budgeted.js';
import { play } from './system/play.js';

test.each([
  ['names the catalogues that it did not read again', 'budget: catalogues', 5],
  ['finishes catalogues whose pages take just over one run', 'budget: catalogues', 128],
  ['names the lookback that it did not ask for again', 'budget: pages', 5],
  ['uses its last requests to be sure of a change', 'budget: a tiny one', 15],
])('a run with a budget %s', async (_what, behaviour, seed) => {
  expect((await play(budgetedLives[behaviour], seed)).violation).toBeNull();
});
