import { expect, test } from 'vitest';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import { codesOf, harness, idsOf } from './harness.js';

const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
const JANUARY = { from: '2020-01', to: '2020-01' };
const FIRST = Date.parse('2020-01-01') / 1000;
const rowsOf = (count, atOf, firstId = 0) =>
  Array.from({ length: count }, (_, n) => ({ id: firstId + n, at: atOf(n) }));
/** Three rows every four hours, into February. */
const ties = () => rowsOf(600, (n) => FIRST + Math.floor(n / 3) * 14_400);
const inJanuary = (rows) => rows.filter(({ at }) => at < Date.parse('2020-02-01') / 1000);
const since = (rows, start) => rows.filter(({ at }) => at >= start).sort((a, b) => a.at - b.at);

async function openSource(answer, window = {}) {
  const site = await serve(({ query }) => json({ data: answer(Number(query.since), site.requests.length) }));
  const source = sourceAt(site.url, {
    url_template: `${site.url}/trades?since={from}`,
    window: { format: 'unix', unit: 'second', end: 'open', ...window },
  });
  const fields = { id: 'number', at: { type: 'timestamp', format: 'unix' } };
  return harness(database(), configOf(source, { time: 'at', fields }));
}

const whole = {
  'ties at the seam': [(rows, start) => since(rows, start).slice(0, 100)],
  'an exclusive start': [(rows, start) => since(rows, start + 1).slice(0, 100), { start: 'exclusive' }],
  'pages that shrink': [(rows, start, asked) => since(rows, start).slice(0, asked < 3 ? 100 : 40)],
  'a start that is rounded down to its day': [(rows, start) => since(rows, start - (start % 86_400)).slice(0, 100)],
  'times that are finer than the unit': [(rows, start) => since(rows, start).slice(0, 100), { unit: 'day' }],
  'one false empty answer': [(rows, start, asked) => (asked === 4 ? [] : since(rows, start).slice(0, 100))],
};
for (const [name, [answer, window]] of Object.entries(whole)) {
  test(`${name}: every row of the range is stored once, and none after it`, async () => {
    const rows = ties();
    const dataset = await openSource((start, asked) => answer(rows, start, asked), window);
    expect(await dataset.run(JANUARY)).toMatchObject({ complete: true, gaps: [] });
    expect(await dataset.ids()).toEqual(idsOf(inJanuary(rows)));
  });
}

const broken = {
  'newest first': [(rows, start) => since(rows, start).reverse().slice(0, 100), 'not_sorted'],
  'an exclusive start that is not declared': [(rows, start) => since(rows, start + 1).slice(0, 100), 'exclusive_bound'],
  'a start that is ignored': [(rows) => rows.slice(0, 100), 'dates_ignored'],
  'a source that goes blank': [
    (rows, start, asked) => (asked > 3 ? [] : since(rows, start).slice(0, 100)),
    'blank_source',
  ],
  'no rows at all': [() => [], 'no_records'],
  'the newest page, oldest first': [(rows, start) => since(rows, start).slice(-100)],
};
for (const [name, [answer, code]] of Object.entries(broken)) {
  test(`${name}: every missing row lies in a gap`, async () => {
    const rows = ties();
    const dataset = await openSource((start, asked) => answer(rows, start, asked));
    const summary = await dataset.run(JANUARY);
    expect([summary.complete, codesOf(summary)]).toEqual([false, code ? [code] : []]);
    const stored = new Set(await dataset.ids());
    const inGap = ({ at }) =>
      summary.gaps.some(({ start, end }) => Date.parse(start) <= at * 1000 && at * 1000 < Date.parse(end));
    expect(inJanuary(rows).filter((row) => !stored.has(row.id) && !inGap(row))).toEqual([]);
  });
}

test('an instant with more than a page is a gap, its first page is stored, and the run goes on', async () => {
  const at = Date.parse('2020-01-10T01:00:00Z') / 1000;
  const burst = rowsOf(130, () => at, 1000);
  const rows = [...ties(), ...burst];
  let page = 100;
  const dataset = await openSource((start) => since(rows, start).slice(0, page));
  const { gaps } = await dataset.run(JANUARY);
  expect(gaps).toMatchObject([
    { start: '2020-01-10T01:00:00.000Z', end: '2020-01-10T01:00:01.000Z', outcome: 'truncated' },
  ]);
  expect(await dataset.ids()).toEqual(idsOf([...inJanuary(ties()), ...burst.slice(0, 100)]));
  page = 170;
  expect((await dataset.gaps()).complete).toBe(true);
  expect(await dataset.ids()).toEqual(idsOf(inJanuary(rows)));
});

test('the last instant of a source is a gap if it fills a page', async () => {
  const rows = [...ties().slice(0, 300), ...rowsOf(130, () => FIRST + 25 * 86_400, 1000)];
  const dataset = await openSource((start) => since(rows, start).slice(0, 73));
  expect((await dataset.run(JANUARY)).gaps).toMatchObject([
    { start: '2020-01-26T00:00:00.000Z', end: '2020-01-26T00:00:01.000Z' },
  ]);
});

test('with a step, every window starts on a multiple of it', async () => {
  const site = await serve(({ query }) => {
    const [start, end] = [Number(query.start), Number(query.end)];
    const times = Array.from({ length: Math.floor((end - start) / 420) + 1 }, (_, n) => start + n * 420);
    return json({ data: times.slice(0, 150).map((at) => ({ id: at, at })) });
  });
  const source = sourceAt(site.url, {
    url_template: `${site.url}/query_range?start={from}&end={to}`,
    window: { format: 'unix', step: '7m' },
  });
  const fields = { id: 'number', at: { type: 'timestamp', format: 'unix' } };
  const dataset = harness(database(), configOf(source, { time: 'at', fields }));
  expect((await dataset.run({ from: '2020-01-01', to: '2020-01-03' })).complete).toBe(true);
  const ids = await dataset.ids();
  expect(ids).toEqual(ids.map((_, n) => FIRST - (FIRST % 420) + n * 420));
  expect(ids.at(-1) + 420).toBeGreaterThanOrEqual(FIRST + 3 * 86_400);
});
