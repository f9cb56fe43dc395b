import { expect, onTestFinished, test } from 'vitest';
import { openProject, text } from '../../src/index.js';
import { NOW } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';

const DAYS = Array.from({ length: 20 }, (_, index) => `2020-01-${String(index + 1).padStart(2, '0')}`);
const RANGE = { from: '2020-01-01', to: '2020-01-20' };

/** A list of symbols, and a price a day for each. `market` is read at every request. */
async function exchange(market, lifetime = {}, child = {}) {
  const site = await serve(({ path, query: { symbol, from, to } }) => {
    if (path === market.down) return status(404);
    if (path === '/symbols') return json({ data: market.symbols, total: market.symbols.length });
    if (path === '/officers')
      return json({
        data: [...(market.empty?.includes(symbol) ? '' : symbol)].map((name) => ({ name })),
        total: market.empty?.includes(symbol) ? 0 : symbol.length,
      });
    const data = DAYS.filter((day) => from <= day && day <= to && day !== market.removed).map((day) => ({
      symbol,
      day,
      price: market.prices?.[day] ?? 1,
    }));
    return json({ data, total: data.length + (market.withheld ?? 0) });
  });
  const source = { name: 'api', records: 'data', total: 'total', http: { delay: '0s', retries: 0 } };
  const symbols = {
    dataset: 'symbols',
    key: 'symbol',
    fields: { symbol: 'text' },
    sources: [{ ...source, url_template: `${site.url}/symbols` }],
  };
  const url_template = `${site.url}/prices?symbol={symbol}&from={from}&to={to}`;
  const prices = {
    dataset: 'prices',
    time: 'day',
    key: ['symbol', 'day'],
    fields: { symbol: 'text', day: 'date' },
    sources: [{ ...source, url_template, partitions: { symbol: { dataset: 'symbols', ...lifetime } } }],
  };
  const officers = {
    dataset: 'officers',
    key: ['symbol', 'name'],
    fields: { symbol: 'text', name: 'text' },
    sources: [{ ...prices.sources[0], url_template: `${site.url}/officers?symbol={symbol}` }],
  };
  const env = { BACKFILL_NOW: new Date(NOW).toISOString() };
  const project = await openProject(
    { datasets: [child.isCatalogue ? officers : prices, symbols] },
    { database: await newLocation(QUICKEST), env },
  );
  onTestFinished(() => project.close());
  return {
    project,
    run: async (options) => (await project.run(options)).datasets.at(-1),
    gaps: (options = {}) => project.dataset('prices').gaps({ list: true, ...options }),
    asked: () => site.requests.splice(0).flatMap(({ query }) => (query.symbol ? [query] : [])),
    async counts() {
      const rows = await project.sql('select symbol, count(*)::int as days from backfill.prices group by 1');
      return Object.fromEntries(rows.map(({ symbol, days }) => [symbol, days]));
    },
  };
}

const listed = (...names) => names.map((symbol) => ({ symbol }));

test('a new value gets the whole range, one that leaves keeps its rows, and one that returns catches up', async () => {
  const market = { symbols: listed('A', 'B', 'C', 'D') };
  const { run, asked, counts, gaps } = await exchange(market);
  await run({ ...RANGE, to: '2020-01-10' });
  market.symbols = listed('B', 'C', 'D', 'E');
  asked();
  expect((await run({ to: RANGE.to })).complete).toBe(true);
  expect(asked().filter(({ symbol }) => symbol === 'A')).toEqual([]);
  expect(await counts()).toEqual({ A: 10, B: 20, C: 20, D: 20, E: 20 });
  expect((await gaps()).gaps).toEqual([]);
  market.symbols = listed('A', 'B', 'C', 'D', 'E');
  await run({ to: RANGE.to });
  expect((await counts()).A).toBe(20);
});

test('a value is asked only for its life, and owes no other time', async () => {
  const symbols = [
    { symbol: 'A', first: '2020-01-15' },
    { symbol: 'B', last: '2020-01-04' },
    { symbol: 'C', last: '2019-01-01' },
  ];
  const { run, asked, counts } = await exchange({ symbols }, { since: 'first', until: 'last' });
  expect((await run(RANGE)).complete).toBe(true);
  expect(await counts()).toEqual({ A: 6, B: 4 });
  const isWithinLife = ({ symbol, from, to }) =>
    symbol === 'A' ? from >= '2020-01-15' : symbol === 'B' && to <= '2020-01-04';
  expect(asked().filter((query) => !isWithinLife(query))).toEqual([]);
});

test('an export misses only the time in which its partitions lived', async () => {
  const symbols = [
    { symbol: 'A', first: '2020-01-15' },
    { symbol: 'B', first: '2019-12-30' },
  ];
  const { run, project } = await exchange({ symbols }, { since: 'first' });
  await run(RANGE);
  const missing = async (partition) =>
    (await project.dataset('prices').export({ from: '2019', to: RANGE.to, partition, write() {} })).missing;
  expect(await missing('symbol=A')).toEqual([]);
  expect(await missing()).toEqual([expect.stringMatching(/2019-12-30.* was never fetched/)]);
});

test('the advice to accept a gap keeps to the partitions of the run', async () => {
  const { run } = await exchange({ symbols: listed('A', 'B'), withheld: 1 });
  await run({ dataset: 'symbols' });
  const summary = await run({ from: RANGE.from, to: RANGE.from, dataset: 'prices', partition: 'symbol=B' });
  expect(text.summaryText(summary, { zone: 'UTC', elapsed: null }, { paint: text.createPaint(false) })).toMatch(
    /gaps --source api --partition symbol=B .*--accept/,
  );
});

test('a child says that its parent was never fetched, or is incomplete', async () => {
  const market = { symbols: listed('A') };
  const { run, counts, gaps } = await exchange(market);
  const lacking = (message) => ({
    complete: false,
    warnings: [{ code: 'parent_incomplete', message: expect.stringMatching(message) }],
  });
  expect(await run({ ...RANGE, dataset: 'prices' })).toMatchObject({
    ...lacking(/symbols, which has not been fetched/),
    repair: ['backfill --from 2020-01-01 --to 2020-01-20'],
  });
  await run({ ...RANGE, to: '2020-01-10' });
  market.down = '/symbols';
  expect(await run(RANGE)).toMatchObject({ ...lacking(/symbols, which is incomplete/), gaps: [] });
  expect(await counts()).toEqual({ A: 20 });
  expect(await gaps()).toMatchObject(lacking(/is incomplete/));
});

test('a run for one partition leaves the others as gaps that the text sums up', async () => {
  const { run, counts, gaps } = await exchange({ symbols: listed(...'ABCDEFGHIJKL') });
  await run({ ...RANGE, dataset: 'symbols' });
  expect((await run({ ...RANGE, dataset: 'prices', partition: 'symbol=C' })).complete).toBe(true);
  expect(await counts()).toEqual({ C: 20 });
  expect(await gaps({ partition: 'symbol=D' })).toMatchObject({
    gaps: [{ partition: 'D', start: '2020-01-01T00:00:00.000Z', end: '2020-01-21T00:00:00.000Z' }],
    repair: ['backfill gaps --partition symbol=D --dataset prices'],
  });
  const summary = await gaps();
  expect(summary.gaps).toHaveLength(11);
  const lines = text
    .summaryText(summary, { zone: 'UTC', elapsed: null }, { paint: text.createPaint(false) })
    .split('\n');
  expect(lines.filter((line) => line.includes('not tried'))).toEqual([
    expect.stringContaining('api (11 partitions: A, B, D, …)'),
  ]);
});

test('a change on the first or last day of a life is settled without asking outside it', async () => {
  const market = { symbols: [{ symbol: 'A', first: '2020-01-05', last: '2020-01-10' }] };
  const { run, asked, project } = await exchange(market, { since: 'first', until: 'last' });
  await run(RANGE);
  market.prices = { '2020-01-05': 2, '2020-01-10': 2 };
  expect(await run({ ...RANGE, refetch: true })).toMatchObject({ complete: true, records: { amended: 2 } });
  await project.dataset('prices').preview();
  expect(asked().filter(({ from, to }) => from < '2020-01-05' || to > '2020-01-10')).toEqual([]);
});

test('a catalogue is read for each value of its parent, and keeps the rows of one that leaves', async () => {
  const market = { symbols: listed('AB', 'CDE', 'F', 'G') };
  const { run, project } = await exchange(market, {}, { isCatalogue: true });
  await run({});
  market.symbols = listed('AB', 'CDE', 'F');
  const totals = [
    ['AB', 2],
    ['CDE', 3],
    ['F', 1],
  ].map(([partition, total]) => ({ partition, total }));
  expect(await run({})).toMatchObject({
    complete: true,
    records: { withdrawn: 0 },
    sources: [{ total: 6, partitions: totals }],
  });
  expect((await run({ partition: 'symbol=F' })).complete).toBe(true);
  expect(await project.sql('select name from backfill.officers')).toHaveLength(7);
});

test('an empty catalogue that is read alone is believed only if it was proven empty before', async () => {
  const market = { symbols: listed('AB', 'C'), empty: ['C'] };
  const { run } = await exchange(market, {}, { isCatalogue: true });
  await run({ dataset: 'symbols' });
  const alone = (symbol) => run({ dataset: 'officers', partition: `symbol=${symbol}` });
  expect((await alone('C')).gaps).toMatchObject([{ reason: expect.stringContaining('without --partition') }]);
  expect((await run({})).complete).toBe(true);
  expect((await alone('C')).complete).toBe(true);
  market.empty.push('AB');
  expect(await alone('AB')).toMatchObject({ complete: false, records: { withdrawn: 0 } });
});

test('a row that vanishes from the last day of a shortened life leaves no gap, and is held as the newest', async () => {
  const market = { symbols: listed('A') };
  const { run } = await exchange(market, { until: 'last' });
  await run(RANGE);
  Object.assign(market, { symbols: [{ symbol: 'A', last: '2020-01-10' }], removed: '2020-01-10' });
  expect(await run({ ...RANGE, refetch: true })).toMatchObject({ complete: true, records: { withdrawn: 0 } });
});
