import { expect, test } from 'vitest';
import { openDataset, text } from '../../src/index.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';

const days = ['2024-01-01', '2024-07-01', '2026-01-05', '2026-06-15'];
const records = ['a', 'b'].flatMap((shop) => days.map((day) => ({ id: `${shop} ${day}`, day, shop })));

async function shops() {
  const site = { broken: null, before: async () => {} };
  const { url } = await serve(async ({ query: { from, to, shop } }) => {
    await site.before();
    if (shop === site.broken) return status(403);
    const data = records.filter((each) => from <= each.day && each.day <= to && each.shop === shop);
    return json({ total: data.length, data });
  });
  const url_template = `${url}/api?from={from}&to={to}&shop={shop}&k=hunter2`;
  const source = sourceAt(url, { url_template, total: 'total', partitions: { shop: ['a', 'b'] } });
  const database = await newLocation(QUICKEST);
  const at = async (now, work) => {
    const config = configOf(source, { fields: { id: 'text' } });
    const dataset = await openDataset(config, { database, env: { BACKFILL_NOW: now } });
    return work(dataset).finally(() => dataset.close());
  };
  return Object.assign(site, { at });
}

test('a source of files is shown by its path', async () => {
  const config = configOf({ name: 'saved', path: 'saved/{from}.csv' });
  const dataset = await openDataset(config, { database: await newLocation('embedded') });
  const { sources } = await dataset.status().finally(() => dataset.close());
  expect(sources).toMatchObject([{ url: 'saved/{from}.csv' }]);
});

const NOON = '2026-06-15T12:00:00Z';
const plain = (words) => words;
const paint = { good: plain, bad: plain, warn: plain, faint: plain, strong: plain };

test('recent time is provisional, an empty year stands out, and the report names its source and checks', async () => {
  const { at } = await shops();
  const chunks = [];
  const found = await at(NOON, async (dataset) => {
    await dataset.run({ from: '2024' });
    return dataset.status({ partition: 'shop=b', write: (chunk) => void chunks.push(chunk) });
  });
  const page = chunks.join('');
  const [source] = found.sources;
  expect([found.complete, found.records, source.partitions]).toEqual([true, 4, 1]);
  expect(source.years.map(({ records }) => records)).toEqual([2, 0, 2]);
  expect(source.coverage.map(({ start, outcome, provisional }) => [start.slice(0, 10), outcome, provisional])).toEqual([
    ['2024-01-01', 'complete', undefined],
    ['2026-05-16', 'complete', true],
  ]);
  expect(text.statusText(found, { paint })).toMatch(/2025 {2}□{60} +100% {2}no records\n {2}2026 {2}■+~+·+ +81\.\d%/);
  expect(page.match(/<rect class="complete empty"/g)).toHaveLength(1);
  expect(page).toContain('/api?from={from}&#38;to={to}&#38;shop={shop}&#38;k=…');
  expect(page).toContain('The source said how many records it has');
  expect(page + JSON.stringify(found)).not.toContain('hunter2');
});

test('only a complete update keeps the status fresh, and a run that is under way shows', async () => {
  const site = await shops();
  const statusAt = (now) => site.at(now, (dataset) => dataset.status({ maxAge: '36h' }));
  expect((await statusAt(NOON)).stale).toBe(true);
  let during = null;
  await site.at(NOON, (dataset) => {
    site.before = async () => {
      during ??= await dataset.status();
    };
    return dataset.run({ from: '2026' });
  });
  expect(during.running.started_at).toMatch(/^2026-06-15T12:00/);
  expect(await statusAt('2026-06-16T23:00:00Z')).toMatchObject({ stale: false, running: null });

  const later = '2026-06-17T01:00:00Z';
  await site.at(later, (dataset) => dataset.run({ from: '2026-01', to: '2026-01', refetch: true }));
  expect(await statusAt(later)).toMatchObject({ stale: true, complete: true });
  site.broken = 'b';
  await site.at(later, (dataset) => dataset.run());
  expect((await statusAt(later)).stale).toBe(true);
  await expect(site.at(later, (dataset) => dataset.status({ maxAge: 'soon' }))).rejects.toThrow('--max-age soon');
});
