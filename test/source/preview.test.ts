import { expect, test } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { preview } from '../../src/operations/preview/preview.js';
import { stringifyJson } from '../../src/records/write-json.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { json, reply, serve, status } from '../support/server.js';

async function previewOf(answer, options = {}, path = '/api?from={from}&to={to}') {
  const site = await serve(() => answer);
  const dataset = datasetOf(configOf(sourceAt(site.url, { url_template: site.url + path })));
  return preview(dataset, options, { clock: systemClock('2026-06-15T12:00:00Z'), env: {}, emit() {} });
}

test('shows records as they would be stored, with every digit', async () => {
  const body = '{"data":[{"id":"9,007,199,254,740,993","day":"15-Jan-2026","big":9007199254740995}]}';
  const { records, pages, problem } = await previewOf(reply(body, 'application/json'));
  expect(stringifyJson(records)).toBe(
    '[{"id":9007199254740993,"day":"2026-01-15","big":9007199254740995,"amount":null}]',
  );
  expect([pages[0].rows, problem]).toEqual([1, null]);
});

test.each([
  [{}, undefined, 'from=2026-06-09&to=2026-06-15'],
  [{ to: '2020-03' }, undefined, 'from=2020-03-25&to=2020-03-31'],
  [{ from: '2020-03', to: '2020-03' }, undefined, 'from=2020-03-01&to=2020-03-31'],
  [{ from: '2020', to: '2025' }, undefined, 'from=2020-01-01&to=2020-06-28'],
  [{}, '/?day={from}', 'day=2026-06-14'],
])('with %j asks for one window', async (options, path, query) => {
  const { pages } = await previewOf(json({ data: [] }), options, path);
  expect(pages.map(({ url }) => url.split('?')[1])).toEqual([query]);
});

test('reports a failure, a misfit and a bare catalogue', async () => {
  expect((await previewOf(status(500))).problem).toMatch(/500/);
  expect((await previewOf(json({ data: [{ ref: 1 }] }))).problem).toMatch(/`id`/);
  expect((await previewOf(json({ data: [] }), {}, '/all')).problem).toMatch(/no records at `data`/);
});

test('refuses a source that is not there, and the future', async () => {
  await expect(previewOf(status(500), { source: 'archiv' })).rejects.toThrow(/archive/);
  await expect(previewOf(status(500), { from: '2030' })).rejects.toThrow(/--from/);
});
