import { expect, test } from 'vitest';
import { configOf, sourceAt } from '../support/config.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';
import { codesOf, harness, idsOf, rowsOn } from './harness.js';

const MINUTE = 60_000;

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  async function listing(state, source, dataset) {
    const site = await serve(({ query }) => {
      const page = Number(query.page);
      const data = state.rows.slice((page - 1) * 10, page * 10);
      return state.answer?.(page, data) ?? json({ total: state.rows.length, data });
    });
    const config = configOf(sourceAt(site.url, { url_template: `${site.url}/list?page={n}`, ...source }), dataset);
    return Object.assign(harness(database(), config), { site });
  }

  async function feed(source = {}) {
    const state = { rows: [] };
    const ads = await listing(state, { order: 'newest_first', ...source }, { time: 'at', fields: { at: 'timestamp' } });
    let published = 0;
    const publish = (count, step = 1000) => {
      const start = ads.now() + MINUTE;
      for (let n = 0; n < count; n++)
        state.rows.unshift({ id: ++published, at: new Date(start + n * step).toISOString() });
      ads.pass(10 * MINUTE);
      ads.site.requests.length = 0;
    };
    return { ads, state, publish };
  }

  test('a feed stops at covered time, and what two pages cannot reach is a gap that gaps closes', async () => {
    const { ads, state, publish } = await feed({ total: 'total', lookback: 0 });
    publish(15);
    await ads.run();
    publish(4);
    expect(await ads.run()).toMatchObject({
      complete: true,
      requests: 1,
      records: { new: 4 },
      sources: [{ total: 19 }],
    });
    publish(45);
    expect(await ads.run()).toMatchObject({ complete: false, requests: 2, gaps: [{ outcome: 'not_tried' }] });
    expect((await ads.gaps()).complete).toBe(true);
    expect(await ads.ids()).toEqual(idsOf(state.rows));
  });

  test('records that share a time across two pages, promoted ones and undated ones stop no feed early', async () => {
    const { ads, state, publish } = await feed({ pagination: { max_pages: 5 } });
    publish(5);
    await ads.run();
    publish(25, 0);
    state.rows.splice(9, 0, state.rows.at(-1));
    state.rows.splice(19, 0, { id: 900, at: null });
    expect((await ads.run()).complete).toBe(true);
    expect(await ads.ids()).toEqual(idsOf([...new Set(state.rows)]));
  });

  test('a record that is deleted between two pages hides no other', async () => {
    const { ads, state, publish } = await feed({ total: 'total', pagination: { max_pages: 5 } });
    publish(5);
    await ads.run();
    publish(15);
    state.answer = (_, data) => {
      const page = json({ total: state.rows.length, data });
      state.rows.shift();
      state.answer = undefined;
      return page;
    };
    expect((await ads.run()).complete).toBe(true);
    expect(await ads.ids()).toEqual(idsOf(state.rows));
  });

  test('a feed that has let go of unseen records does not pass for complete', async () => {
    const { ads, state, publish } = await feed();
    publish(8);
    await ads.run();
    publish(40);
    state.rows.length = 15;
    await ads.run();
    expect(await ads.gaps()).toMatchObject({ complete: false, gaps: [{ outcome: 'truncated' }] });
  });

  test.each([
    ['oldest first', (rows) => rows.toReversed()],
    ['in no order', (rows) => rows.map((_, n) => rows[(n * 17) % rows.length])],
  ])('a feed that comes %s covers nothing until it has been read to its end', async (_, reorder) => {
    const { ads, state, publish } = await feed();
    publish(45);
    state.rows = reorder(state.rows);
    expect((await ads.run()).gaps).toMatchObject([{ reason: expect.stringContaining('not come newest first') }]);
    expect((await ads.gaps()).complete).toBe(true);
    expect(await ads.ids()).toEqual(idsOf(state.rows));
  });

  test('a single day whose order changes between pages is cut, with no total to show it', async () => {
    const rows = [1, 2, 3].flatMap((day) => rowsOn(`2020-01-0${day}`, 15 + 11 * day, 100 * day));
    let requests = 0;
    const site = await serve(({ query: { from, to, page } }) => {
      const own = rows.filter(({ day }) => from <= day && day <= to);
      const turn = (++requests) ** 2 % own.length;
      return json({ data: [...own.slice(turn), ...own.slice(0, turn)].slice((page - 1) * 10, page * 10) });
    });
    const url_template = `${site.url}/api?from={from}&to={to}&page={n}`;
    const items = harness(database(), configOf(sourceAt(site.url, { url_template, window: { max: '1d' } })));
    const { gaps } = await items.run({ from: '2020-01-01', to: '2020-01-03' });
    const stored = await items.ids();
    const lost = rows.filter(({ id }) => !stored.includes(id));
    expect(lost.length).toBeGreaterThan(0);
    expect(lost.filter(({ day }) => !gaps.some(({ start, end }) => start < `${day}T12` && `${day}T12` < end))).toEqual(
      [],
    );
  });

  const products = (count) => Array.from({ length: count }, (_, n) => ({ id: n + 1 }));
  const catalogue = (state, source = {}) => listing(state, source, { time: undefined });

  test('a catalogue withdraws what two readings lack, unless it stops at max_pages by choice', async () => {
    for (const [pagination, withdrawn] of [
      [undefined, 1],
      [{ stop_condition: 'max_pages', max_pages: 2 }, 0],
    ]) {
      const state = { rows: products(25) };
      const shop = await catalogue(state, { pagination });
      await shop.run();
      state.rows.splice(3, 1);
      expect(await shop.run()).toMatchObject({ complete: true, records: { withdrawn } });
    }
  });

  test('a row that changes in a catalogue which stops by choice is an amendment', async () => {
    const state = { rows: products(25) };
    const shop = await catalogue(state, { pagination: { stop_condition: 'max_pages', max_pages: 2 } });
    await shop.run();
    state.rows[3].amount = 5;
    expect(await shop.run()).toMatchObject({ complete: true, records: { new: 0, amended: 1 } });
  });

  test.each([
    [
      'a depth limit under its total',
      { answer: (page) => (page > 2 ? status(400) : undefined) },
      { total: 'total' },
      'truncated',
    ],
    ['an error on a later page', { answer: (page) => (page === 2 ? status(502) : undefined) }, {}, 'failed'],
    ['nothing on its first page', { answer: () => json({ data: [] }) }, {}, 'failed'],
  ])('a catalogue with %s is a gap', async (_, state, source, outcome) => {
    const shop = await catalogue({ rows: products(35), ...state }, source);
    expect(await shop.run()).toMatchObject({ complete: false, gaps: [{ start: null, end: null, outcome }] });
  });

  test('a catalogue whose order changes between pages is cut, and one with a pinned row is whole', async () => {
    const rows = products(30);
    let requests = 0;
    const turning = (page) => {
      const turn = (++requests * 7) % 30;
      return json({
        data: page > 3 ? [] : [...rows.slice(turn), ...rows.slice(0, turn)].slice((page - 1) * 10, page * 10),
      });
    };
    expect((await (await catalogue({ rows, answer: turning })).run()).gaps).toMatchObject([{ outcome: 'truncated' }]);
    const pinned = (_, data) => json({ data: data.length > 0 ? [{ id: 99 }, ...data] : [] });
    expect(await (await catalogue({ rows, answer: pinned })).run()).toMatchObject({
      complete: true,
      records: { new: 31 },
    });
  });

  test('a catalogue that ends as a depth limit would says so', async () => {
    const shop = await catalogue({ rows: products(90), answer: (page) => (page > 3 ? status(400) : undefined) });
    expect(codesOf(await shop.run())).toEqual(['doubtful_end']);
  });
});
