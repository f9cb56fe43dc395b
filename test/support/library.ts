import { onTestFinished } from 'vitest';
import { openDataset } from '../../src/index.js';
import { NOW } from './config.js';

/** A dataset in the test's own process, on the tests' clock, closed after the test. It is far cheaper than `project`. */
export async function openInProcess(config, database, env = {}) {
  const dataset = await openDataset(config, { database, env: { BACKFILL_NOW: new Date(NOW).toISOString(), ...env } });
  onTestFinished(() => dataset.close());
  return dataset;
}

/** What a method hands to its `write` option, as text. */
export async function written(call) {
  const chunks = [];
  await call((chunk) => void chunks.push(Buffer.from(chunk)));
  return Buffer.concat(chunks).toString();
}
