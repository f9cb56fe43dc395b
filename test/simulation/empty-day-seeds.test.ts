// A bad day empties a window that is wider than any with rows, and then the parts of it that hold the day.
import { expect, test } from 'vitest';
import { simulations } from './simulations.js';

const simulation = simulations.find(({ name }) => name === 'archive: a day empties windows');

test.each([59, 72, 255, 328, 338])('the empty parts of a falsely empty window are tested: seed %i', async (seed) => {
  expect(await simulation?.play(seed)).toMatchObject({ violation: null });
});
