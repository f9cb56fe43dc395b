import { gzipSync } from 'node:zlib';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { json, reply, serve, status } from '../support/server.js';
import { between, idsOf, init, JUNE, MARCH, plain, RECORDS } from './support.js';

const UTC = { zone: 'UTC', locale: 'en-US' };
const read = (text, format) => DateTime.fromFormat(text ?? '', format, UTC).toISODate();
const spell = (day, format) => DateTime.fromISO(day, UTC).toFormat(format);
const during = (from, to) => RECORDS.filter(({ at }) => from <= at && at <= to);
const expectJune = async ({ fetch }) => expect(idsOf(await fetch(JUNE.from, JUNE.end))).toEqual(JUNE.ids);

test.each(['yyyy-MM-dd', 'yyyyMMdd', 'dd.MM.yyyy', 'MM/dd/yyyy', 'dd/MM/yyyy', 'd/M/yyyy', 'dd-MMM-yyyy', 'ddMMyyyy'])(
  'dates as %s, in the request and the records, none after the 12th',
  async (format) => {
    const site = await serve(({ query }) => {
      const [from, to] = [read(query.a, format), read(query.b, format)];
      const rows = between(from, to).map(({ id, day }) => ({ id, day: spell(day, format) }));
      return from && to ? json(rows) : status(400);
    });
    const found = await init(`${site.url}/api?a=${spell('2020-03-01', format)}&b=${spell('2020-03-05', format)}`);
    expect(found.source.window).toEqual({ format, end: 'inclusive' });
    expect(found.unsure).toEqual([]);
    expect((await found.fetch('2020-06-02', '2020-06-03'))[0].day).toBe('2020-06-02');
    await expectJune(found);
  },
);

test.each([
  ['an exclusive end', (day, { from, to }) => from <= day && day < to, { end: 'exclusive' }],
  ['an exclusive start', (day, { from, to }) => from < day && day <= to, { start: 'exclusive', end: 'inclusive' }],
  ['neither end', (day, { from, to }) => from < day && day < to, { start: 'exclusive', end: 'exclusive' }],
])('%s', async (_, matches, window) => {
  const site = await serve(({ query }) => json(RECORDS.filter(({ day }) => matches(day, query)).map(plain)));
  const found = await init(`${site.url}/api?${MARCH}`);
  expect(found.source.window).toMatchObject(window);
  await expectJune(found);
});

test('an end date that means its midnight is exclusive', async () => {
  const site = await serve(({ query }) =>
    json(during(Date.parse(query.from), Date.parse(query.to)).map(({ id, at }) => ({ id, properties: { time: at } }))),
  );
  const found = await init(`${site.url}/api?${MARCH}`);
  expect(found.source).toMatchObject({ window: { end: 'exclusive' }, map: { time: 'properties.time' } });
  expect(found.config.fields.time).toEqual({ type: 'timestamp', format: 'unix_ms' });
  await expectJune(found);
});

test('Unix times inside a filter string', async () => {
  const site = await serve(({ query }) => {
    const [from, to] = query.filters.match(/\d+/g).map((seconds) => seconds * 1000);
    return json({ hits: during(from, to - 1).map(({ id, at }) => ({ id, t: at / 1000 })) });
  });
  const found = await init(`${site.url}/api?filters=t>=1583020800,t<1585699200`);
  expect(found.source.window).toEqual({ format: 'unix', end: 'exclusive', unit: 'minute' });
  await expectJune(found);
});

test.each([
  ['2020-03-01T00:00:00.000Z', '2020-03-31T23:59:59.999Z', 'iso'],
  ['2020-03-01T00:00:00Z', '2020-03-31T23:59:59Z', "yyyy-MM-dd'T'HH:mm:ss'Z'"],
])('instants such as %s', async (from, to, format) => {
  const site = await serve(({ query }) => {
    const [first, last] = query.q.replace('is:open created:', '').split('..').map(Date.parse);
    return json(during(first, last).map(({ id, at }) => ({ id, created: new Date(at) })));
  });
  const found = await init(`${site.url}/api?q=is:open+created:${from}..${to}`);
  expect(found.source.window).toMatchObject({ format, end: 'inclusive' });
  await expectJune(found);
});

test('dates and a page in a JSON body', async () => {
  const site = await serve(({ body }) => {
    const { range, page, open } = JSON.parse(body);
    const rows = between(range.gte, range.lte).slice(page * 20, page * 20 + 20);
    return open === true && typeof page === 'number' ? json({ rows: rows.map(plain) }) : status(400);
  });
  const body = '{"range":{"lte":"2020-03-31","gte":"2020-03-01"},"page":2,"open":true}';
  const found = await init(`curl ${site.url}/search --json '${body}'`);
  expect(found.source.body).toEqual({ range: { lte: '{to}', gte: '{from}' }, page: '{n}', open: true });
  await expectJune(found);
});

test.each([
  ['number', 1000],
  ['string', 1000],
  ['string', 1],
])('Unix times in a JSON body are sent as a %s, as they were pasted (%i ms)', async (type, tick) => {
  const site = await serve(({ body }) => {
    const { from, to } = JSON.parse(body);
    const rows = RECORDS.filter(({ at }) => from * tick <= at && at < to * tick);
    return typeof from === type && typeof to === type ? json(rows.map(plain)) : status(400);
  });
  const [from, to] = [2, 3].map((month) => (type === 'number' ? Number : String)(Date.UTC(2020, month) / tick));
  const found = await init(`curl ${site.url}/search --json '${JSON.stringify({ from, to })}'`);
  expect(found.unsure).not.toContain('url_template');
  await expectJune(found);
});

test('dates in a form', async () => {
  const site = await serve(({ body }) => {
    const form = new URLSearchParams(body);
    return json(between(read(form.get('von'), 'dd/MM/yyyy'), read(form.get('bis'), 'dd/MM/yyyy')).map(plain));
  });
  await expectJune(await init(`curl ${site.url}/search -d 'von=01%2F03%2F2020&bis=31%2F03%2F2020&q=a+b'`));
});

test('dates in the path', async () => {
  const site = await serve(({ path }) => json(between(...path.split('/').slice(2)).map(plain)));
  await expectJune(await init(`${site.url}/rates/2020-03-01/2020-03-31`));
});

test('a start alone gets an end, if the source takes one', async () => {
  const site = await serve(({ query }) => json(between(query.startDate, query.endDate ?? '9999').map(plain)));
  await expectJune(await init(`${site.url}/api?startDate=2020-11-01`));
});

test('one packed file a day, none on Sundays, whose key needs the day', async () => {
  const site = await serve(({ path }) => {
    const day = read(path.slice(-15, -7), 'yyyyMMdd');
    if (!path.startsWith(`/${spell(day, 'yyyy/MM')}/`) || new Date(day).getUTCDay() === 0) return status(404);
    const lines = between(day, day).map(({ amount }, index) => `S${index};${day};${amount},5`);
    return reply(gzipSync(['symbol;day;close', ...lines].join('\n')), 'application/gzip');
  });
  const { config, source, fetch } = await init(`${site.url}/2020/03/prices20200302.csv.gz`);
  expect(source.url_template).toBe(`${site.url}/{from:yyyy}/{from:MM}/prices{from}.csv.gz`);
  expect(source).toMatchObject({ format: 'csv', unpack: 'gzip', empty: { status: 404 } });
  expect(config.key).toEqual(['day', 'symbol']);
  expect((await fetch('2020-06-01', '2020-06-02'))[0]).toEqual({ symbol: 'S0', day: '2020-06-01', close: '72.5' });
});

test('the time field is the one that follows a narrower window', async () => {
  const site = await serve(({ query }) =>
    json(
      between(query.from, query.to).map(({ id, day }) => ({
        id,
        date: `${day.slice(0, 8)}1${id % 3}`,
        born: '1999-01-01',
        noted: day,
      })),
    ),
  );
  const { config, unsure } = await init(`${site.url}/api?${MARCH}`);
  expect([config.time, unsure]).toEqual(['noted', []]);
});

test('days that are cut in another zone', async () => {
  const site = await serve(({ query }) => {
    const rows = during(Date.parse(`${query.from}T00:00+09:00`), Date.parse(`${query.to}T23:59:59+09:00`));
    return json(rows.map(({ id, at }) => ({ id, at: DateTime.fromMillis(at, { zone: 'Asia/Tokyo' }).toISO() })));
  });
  const { config, unsure } = await init(`${site.url}/api?${MARCH}`);
  expect([config.timezone, unsure]).toEqual(['Asia/Tokyo', ['timezone']]);
});

test('dates that the source ignores make no archive', async () => {
  const site = await serve(() => json(RECORDS.map(plain)));
  const { source, draft } = await init(`${site.url}/api?${MARCH}`);
  expect(source.url_template).toContain(MARCH);
  expect(draft.text).toMatch(/UNSURE: The date in from, to stays/);
});

test('filters that look like years, offsets or cursors stay as they are', async () => {
  const site = await serve(({ query }) =>
    json(between(read(query.after, 'yyyyMMdd'), read(query.before, 'yyyyMMdd')).map(plain)),
  );
  const { source } = await init(`${site.url}/api?price_from=1950&price_to=2050&after=20200301&before=20200331`);
  expect(source.url_template).toBe(`${site.url}/api?price_from=1950&price_to=2050&after={from}&before={to}`);
});

test('a month at a time, from two parameters', async () => {
  const site = await serve(({ query: { year, month } }) => {
    const prefix = `${year}-${month.padStart(2, '0')}`;
    return json(between(`${prefix}-01`, `${prefix}-31`).map(plain));
  });
  const found = await init(`${site.url}/api?year=2020&month=3`);
  expect(found.source.window.unit).toBe('month');
  await expectJune(found);
});
