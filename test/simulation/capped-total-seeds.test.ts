import { expect, test } from 'vitest';
import { simulations } from './simulations.js';

const simulation = simulations.find(({ name }) => name === 'archive: cap and outage');

// In each, the total counts only the rows that the cap left, and one answer alone reaches the cap.
test.each([
  ['the oldest rows', 393],
  ['the newest rows', 169],
  ['any rows, before an outage', 419],
  ['any rows, among narrow windows', 382],
])('a capped total hides no loss where the cap keeps %s', async (_, seed) => {
  expect((await simulation.play(seed)).violation).toBeNull();
});
