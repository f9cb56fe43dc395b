import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { openDataset } from '../../src/index.js';
import { hasPostgres, newLocation } from '../support/databases.js';
import { json, serve } from '../support/server.js';

const CONFIG = fileURLToPath(new URL('../../examples/prometheus.yaml', import.meta.url));
const HOSTS = ['a:9100', 'b:9100'];
const loadOf = (second, host) => (second / 60 + host) % 97;

/** Samples every `step` from `start` to `end`, both included, as query_range does. */
function queryRange({ query }) {
  const [start, end, step] = [query.start, query.end, query.step].map(Number);
  const times = Array.from({ length: Math.floor((end - start) / step) + 1 }, (_, index) => start + index * step);
  const result = HOSTS.map((instance, host) => ({
    metric: { __name__: 'node_load1', instance },
    values: times.map((second) => [second, String(loadOf(second, host))]),
  }));
  return json({ status: 'success', data: { resultType: 'matrix', result } });
}

test('the Prometheus example stores each sample once, on whole steps, with its labels', async () => {
  const site = await serve(queryRange);
  const database = await newLocation(hasPostgres ? 'postgres' : 'embedded');
  const dataset = await openDataset(CONFIG, { database, env: { PROMETHEUS: site.url, SCRAPE_PAGE_DELAY_S: '0' } });
  onTestFinished(() => dataset.close());
  const hour = Math.floor(Date.now() / 3_600_000 - 48) * 3600;
  const spell = (second) => new Date(second * 1000).toISOString();

  // The second range starts between two steps, inside the first.
  for (const [from, to] of [
    [0, 1799],
    [1217, 3599],
  ]) {
    expect((await dataset.run({ from: spell(hour + from), to: spell(hour + to) })).complete).toBe(true);
  }

  const stored = [];
  for await (const { at, instance, value } of dataset.records()) stored.push(`${at} ${instance} ${value}`);
  const minutes = Array.from({ length: 60 }, (_, minute) => hour + minute * 60);
  const due = minutes.flatMap((second) =>
    HOSTS.map((name, host) => `${spell(second)} ${name} ${loadOf(second, host)}`),
  );
  expect(stored.sort()).toEqual(due);
});
