import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { recordOf } from '../../src/records/row-maker.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { html, json, serve, status } from '../support/server.js';
import { collectFrom, items, JANUARY, range, readWindow, targetOf } from '../support/target.js';

async function detailsFrom(answer, detail, data = items(8).map((item) => ({ ...item, link: `/item/${item.id}` }))) {
  const { target, rows, requests } = await collectFrom(
    ({ path }) => (path === '/api' ? json({ data }) : answer(Number(path.split('/')[2]))),
    { detail: { url: 'link', map: { amount: 'price' }, ...detail } },
  );
  return {
    ...(await target.opened.addDetails(target.partition, rows)),
    given: rows,
    requests: requests.slice(1),
    events: target.events,
  };
}

test('pages are fetched a few at a time, and rows keep their order', async () => {
  let [open, most] = [0, 0];
  const answer = async (id) => {
    most = Math.max(most, ++open);
    await sleep(40 - id * 4);
    open--;
    return json({ price: id });
  };
  const { rows } = await detailsFrom(answer, { concurrency: 2 });
  expect([rows.map(({ typed }) => Number(unpackTexts(typed)[2])), most]).toEqual([range(8), 2]);
});

test('a row whose page is an error comes back unchanged', async () => {
  const errors = { 2: status(500), 3: json({ message: 'quota' }), 4: html('<h1>Hello</h1>') };
  const { rows, given, failures } = await detailsFrom((id) => errors[id] ?? json({ price: id }));
  expect(failures.map(({ row }) => row)).toEqual(given.slice(1, 4));
  expect(rows.map(({ detail }) => detail !== null)).toEqual([true, false, false, false, true, true, true, true]);
});

test('a source that blocks is left alone', async () => {
  const { failures, requests } = await detailsFrom(() => status(403), { concurrency: 1 });
  expect(failures.map(({ failure }) => failure.kind)).toEqual(Array(8).fill('blocked'));
  expect(new Set(requests.map(({ path }) => path))).toEqual(new Set(['/item/1']));
});

test('a template is filled from the record, and one URL is asked once', async () => {
  const detail = { url: undefined, url_template: '/item/{day}' };
  const { rows, requests } = await detailsFrom(() => json({ price: 5 }), detail);
  expect([recordOf(rows[7]).amount, requests.map(({ path }) => path)]).toEqual([5, ['/item/2020-01-15']]);
});

test('an empty link warns, and a link field that does not exist fails', async () => {
  const { failures, events } = await detailsFrom(() => status(500), {}, [{ id: 1, link: null }, { id: 2 }]);
  expect(events.filter(({ type }) => type === 'warning')).toMatchObject([{ code: 'missing_detail' }]);
  expect(failures.map(({ failure }) => failure.message)).toEqual([expect.stringContaining('`link`')]);
});

test("a relative link starts from its own partition's listing", async () => {
  const data = [{ id: 1, day: '2020-01-15', link: 'item/1' }];
  const site = await serve(({ path }) => json(path.endsWith('/api') ? { data } : { price: 5 }));
  const source = sourceAt(`${site.url}/{city}`, {
    partitions: { city: ['graz'] },
    detail: { url: 'link', map: { amount: 'price' } },
  });
  const target = targetOf(datasetOf(configOf(source)));
  await target.opened.addDetails(target.partition, (await readWindow(target, { span: JANUARY })).rows);
  expect(site.requests.map(({ path }) => path)).toEqual(['/graz/api', '/graz/item/1']);
});
