import { describe, expect, test } from 'vitest';
import { html, json, reply, serve } from '../support/server.js';
import { between, idsOf, init, JUNE, MARCH, plain, RECORDS } from './support.js';

const LIST = RECORDS.slice(0, 47).map(({ id, amount }) => ({ id, name: `n${id}`, amount }));
const from = (at, rows = LIST) => (at >= 0 ? rows.slice(at, at + 20) : []);
const archiveOf = async (answer, more = '') => {
  const site = await serve(({ query }) => json(answer(between(query.from, query.to).map(plain), query)));
  return init(`${site.url}/api?${MARCH}${more}`);
};

describe('paging', () => {
  test.each([
    ['/?s=0&count=20', ({ query }) => from(+query.s)],
    ['/?n=20&s=20', ({ query }) => LIST.slice(+query.s, +query.s + +query.n)],
    ['/?s=20', ({ query }) => from(query.s - (query.s % 20))],
    ['/?_pgn=2', ({ query }) => from((query._pgn - 1) * 20)],
    ['/?active=1&paged=2', ({ query: { paged = 1 } }) => from(Math.max(paged - 1, 0) * 20)],
    ['/?_pgn={n}', ({ query }) => from((query._pgn - 1) * 20)],
    ['/list/{n}/all', ({ path }) => from((path.split('/')[2] - 1) * 20)],
    ['/list/2', ({ path }) => from((path.split('/')[2] - 1) * 20)],
  ])('%s leads to every record', async (path, answer) => {
    const site = await serve((request) => json({ data: answer(request) }));
    const { source, fetch } = await init(site.url + path);
    expect(source.pagination).toEqual(path.includes('s=') ? { type: 'offset', start: 0 } : { type: 'page', start: 1 });
    expect(site.requests.length).toBeLessThan(15);
    expect(idsOf(await fetch())).toEqual(idsOf(LIST));
  });

  test('a link is followed from the first page, whatever the pasted cursor is called', async () => {
    const site = await serve(({ query: { k = 'x0' } }) => {
      const at = +k.slice(1);
      return json({ data: from(at), next: at < 40 ? `/?k=x${at + 20}` : null });
    });
    expect(idsOf(await (await init(`${site.url}/?k=x20`)).fetch())).toEqual(idsOf(LIST));
  });

  test.each([
    ['that the records repeat', (k) => from((k - 1) * 20).map((row) => ({ ...row, shelf: +k }))],
    ['without which all records come', (k) => (k ? from((k - 1) * 20) : LIST)],
    ['that gives another series', (k) => (k > 0 ? from(0).map(({ name, id }) => ({ name, level: k * 50 + id })) : [])],
  ])('a filter %s stays as it was pasted', async (_, answer) => {
    const site = await serve(({ query }) => json(answer(query.k)));
    const { source } = await init(`${site.url}/?k=2`);
    expect([source.url_template, source.pagination]).toEqual([`${site.url}/?k=2`, undefined]);
  });

  test('a pasted {from} is told to be a date', () =>
    expect(init('http://127.0.0.1/?a={from}')).rejects.toThrow('Put a real date there'));
});

describe('a total', () => {
  test.each(['items', 'anzahl'])('named %s is found in an archive', async (name) => {
    const answer = (rows, { offset }) => ({ build: 700, [name]: rows.length, data: from(+offset, rows) });
    expect((await archiveOf(answer, '&offset=0')).source.total).toBe(name);
  });

  test('of a catalogue is the number at which its last page ends', async () => {
    const site = await serve(({ query }) => json({ build: 700, anzahl: 47, data: from((query.page - 1) * 20) }));
    expect((await init(`${site.url}/?page=1`)).source.total).toBe('anzahl');
  });

  test('is not the page size that was asked for', async () => {
    const site = await serve(() => json({ size: 100, data: LIST }));
    expect((await init(`${site.url}/?size=100`)).source.total).toBeUndefined();
  });
});

describe('cut', () => {
  test.each(['truncated', 'exceededTransferLimit', 'has_more', 'gekuerzt'])('is the flag %s', async (name) => {
    const { source } = await archiveOf((rows) => ({ ok: true, [name]: rows.length > 41, data: rows.slice(0, 41) }));
    expect(source.cut).toBe(name);
  });

  test('is a flag that the sample never raised', async () => {
    expect((await archiveOf((data) => ({ meta: { truncated: false }, data }))).source.cut).toBe('meta.truncated');
  });

  test('is not a flag that only announces the next page', async () => {
    const answer = (rows, { offset }) => ({ truncated: +offset + 20 < rows.length, data: from(+offset, rows) });
    const { source, fetch } = await archiveOf(answer, '&offset=0');
    expect(source.cut).toBeUndefined();
    expect(idsOf(await fetch(JUNE.from, JUNE.end))).toEqual(JUNE.ids);
  });
});

test('a field is volatile for what it does, and never for its name', async () => {
  let answers = 0;
  const { config } = await archiveOf((rows) => {
    answers++;
    return rows.map((row, at) => ({
      ...row,
      index: 100.5 + row.amount,
      rank: ((row.id - 1) % 3) + 1,
      views: row.amount,
      generated: `by hand ${row.id}`,
      lfd: at + 1,
      link: `/file/${row.id}?signature=${answers}`,
    }));
  });
  expect(Object.keys(config.fields).filter((name) => config.fields[name].volatile)).toEqual(['lfd', 'link']);
});

test('every column of a wide table is kept, also a rare and an empty one', async () => {
  const names = Array.from({ length: 110 }, (_, at) => `c${at}`);
  const cell = (row, at) => (at === 5 || (at === 6 && row > 0) ? '' : `r${row}c${at}`);
  const rows = [0, 1, 2, 3].map((row) => `<tr>${names.map((_, at) => `<td>${cell(row, at)}</td>`).join('')}</tr>`);
  const site = await serve(() => html(`<table><tr><th>${names.join('<th>')}</tr>${rows.join('')}</table>`));
  const [record] = await (await init(site.url)).fetch();
  expect(record).toEqual(Object.fromEntries(names.map((name, at) => [name, cell(0, at) || null])));
});

test('a table with merged cells is read by its grid', async () => {
  const head = '<tr><th rowspan=2>Region<th rowspan=2>Ref<th colspan=2>Price</tr><tr><th>Low<th>High</tr>';
  const rows = '<tr><td rowspan=3>North<td>a<td>11<td>12</tr><tr><td>b<td>13<td>14</tr><tr><td>c<td>15<td>16</tr>';
  const { fetch } = await init((await serve(() => html(`<table>${head}${rows}</table>`))).url);
  expect((await fetch())[2]).toEqual({ region: 'North', ref: 'c', price_low: '15', price_high: '16' });
});

test('an undeclared charset is left to the user', async () => {
  const site = await serve(() => reply(Buffer.from('id,name\n1,Müller\n2,Möller\n', 'latin1'), 'text/csv'));
  const { draft, fetch } = await init(site.url);
  expect(draft.problem).toBeNull();
  await expect(fetch()).rejects.toThrow(/sources\[0\]\.encoding: .*Set `encoding`/);
});

test('a mapped field that some records lack is optional', async () => {
  const { config } = await archiveOf((rows) =>
    rows.map((row) => ({ ...row, more: { fee: 1, ...(row.id === 200 && { note: 'x' }) } })),
  );
  expect(config.fields).toMatchObject({ more_fee: 'number', more_note: { type: 'text', optional: true } });
});

describe('what the sample leaves ambiguous', () => {
  const withValues = (values) => archiveOf((rows) => rows.map((row) => ({ ...row, ...values })));

  test.each([
    [{ x: '01/02/2021' }, 'Set `format` to d/M/yyyy or M/d/yyyy'],
    [{ x: '01/02/2021', other: '25.03.2021' }, 'Set `format` to d/M/yyyy or M/d/yyyy'],
    [{ x: '24.03.55' }, 'Set `years_from`'],
    [{ x: '1,250' }, 'Set `decimal` to "." if 1,250 is 1250, or "," if it is 1.25'],
    [{ x: '1.250', other: 0.5 }, 'Set `decimal`'],
  ])('%j stops a run', async (values, message) => {
    const { draft, fetch } = await withValues(values);
    expect(draft.problem).toBeNull();
    expect(draft.text).toContain('A run stops until you replace its TODO');
    await expect(fetch(JUNE.from, JUNE.end)).rejects.toThrow(message);
  });

  test.each([
    [{ x: '01/02/2021', other: '25/03/2021' }, '2021-02-01'],
    [{ x: '1,250', other: '12,50' }, '1.25'],
    [{ x: '1,250', other: '12.50' }, '1250'],
  ])('%j is settled by the other field', async (values, value) => {
    const [record] = await (await withValues(values)).fetch(JUNE.from, JUNE.end);
    expect(record.x).toBe(value);
  });

  test('the window settles the order and the century of the time', async () => {
    const site = await serve(({ query }) =>
      json(
        between(query.from, query.to).map(({ id, day }) => ({ id, on: day.replace(/..(..)-(..)-(..)/, '$2/$3/$1') })),
      ),
    );
    const { fetch } = await init(`${site.url}/?from=2020-03-01&to=2020-03-09`);
    expect((await fetch('2020-06-02', '2020-06-03'))[0].on).toBe('2020-06-02');
  });
});
