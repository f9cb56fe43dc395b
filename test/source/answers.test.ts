import { describe, expect, test } from 'vitest';
import { html, json, reply, status } from '../support/server.js';
import { collectFrom, items, JANUARY } from '../support/target.js';

const none = () => json({ data: [] });

describe('requests', () => {
  test.each([
    [{}, '2020-01-01', '2020-01-31'],
    [{ start: 'exclusive', end: 'exclusive' }, '2019-12-31', '2020-02-01'],
    [{ format: 'iso' }, '2020-01-01T00:00:00.000Z', '2020-01-31T23:59:59.999Z'],
    [{ format: 'unix' }, '1577836800', '1580515199'],
    [{ format: 'd MMM yyyy ZZ' }, '1 Jan 2020 +00:00', '31 Jan 2020 +00:00'],
  ])('window %j', async (window, from, to) => {
    expect((await collectFrom(none, { window })).requests[0].query).toEqual({ from, to });
  });

  test('Unix times before 1970 round down', async () => {
    const { requests } = await collectFrom(none, {
      window: { format: 'unix' },
      ask: { span: { start: -5000, end: 0 } },
    });
    expect(requests[0].query).toEqual({ from: '-5', to: '-1' });
  });

  test('folders, partitions and split parameters', async () => {
    const { requests } = await collectFrom(none, {
      path: '/{from:yyyy/MM}/{team}/{from}.json?tags=a,b&kind=all',
      partitions: { team: ['R&D/x'] },
      timezone: 'America/New_York',
      ask: { params: { kind: 'a b' } },
    });
    expect(requests[0].url).toBe('/2019/12/R%26D%2Fx/2019-12-31.json?tags=a,b&kind=a%20b');
  });

  test('a GraphQL body keeps its braces, and a form its encoding', async () => {
    const body = { query: '{rows(on:"{from}"){id}}', variables: { to: '{to}', page: '{n}', after: '{cursor}' } };
    const posted = await collectFrom(none, { path: '/', body, pagination: { type: 'page' } });
    expect(JSON.parse(posted.requests[0].body)).toEqual({
      query: '{rows(on:"2020-01-01"){id}}',
      variables: { to: '2020-01-31', page: 1, after: null },
    });
    const form = { q: '{from} & {to}', kind: 'all' };
    const { requests } = await collectFrom(none, { path: '/', form, ask: { params: { kind: 'a' } } });
    expect(requests[0]).toMatchObject({ method: 'POST', url: '/', body: 'q=2020-01-01+%26+2020-01-31&kind=a' });
  });
});

test.each([
  ['an HTML page', html('<h1>Hello</h1>')],
  ['no body', reply('', 'application/json')],
  ['half a body', reply('{"data":[{"id":1', 'application/json')],
  ['plain text', reply('busy', 'text/plain')],
  ['another object', json({ message: 'quota exceeded' })],
  ['a text in place of the list', json({ data: 'try later' })],
  ['an error', json({ data: [], fault: { code: 7 } })],
])('a 200 with %s is tried again, and then fails', async (_, answer) => {
  const { end, requests } = await collectFrom(() => answer, { error: 'fault' });
  expect([end.kind, requests.length]).toEqual(['failure', 2]);
});

test.each([
  ['null', json({ data: null, fault: false }), {}],
  ['a 204', status(204), {}],
  ['a total of 0 and no list', json({ total: 0 }), { total: 'total' }],
  ['its status', status(404), { empty: { status: 404 } }],
  ['its error code', json({ fault: 'none' }), { empty: { path: 'fault', equals: 'none' } }],
  ['its error code under a 404', json({ fault: 'none' }, 404), { empty: { path: 'fault', equals: 'none' } }],
  ['its text', reply('No data\n', 'text/csv'), { empty: { path: '.', equals: 'No data' } }],
])('an answer is empty by %s', async (_, answer, options) => {
  expect(await collectFrom(() => answer, { error: 'fault', ...options })).toMatchObject({ rows: [], failure: null });
});

test('a 404 without the code for "no records" fails', async () => {
  const { failure } = await collectFrom(() => status(404), { empty: { path: 'fault', equals: 'none' } });
  expect(failure.details.status).toBe(404);
});

test("the source's words are short and hold no secret", async () => {
  const env = { TOKEN: 'correct-horse-battery' };
  const answer = ({ query }) => json({ fault: `${'x'.repeat(105)} ${query.key}\u001b[2J${'y'.repeat(900)}` });
  const { failure } = await collectFrom(answer, { query: '&key=${TOKEN}', error: 'fault', env });
  expect(failure.message).not.toContain('correct');
  expect(failure.message.length).toBeLessThan(250);
  expect((await collectFrom(none, { query: '&key=${TOKEN}', env })).pages[0].url).toMatch(/key=\$\{TOKEN\}$/);
});

describe('totals', () => {
  const totalOf = ({ sources, source, partition }, config = source) =>
    sources.of(config).count({ span: JANUARY, partition });
  const withTotal = (total) => () => json({ total, data: items(2) }, 200, { 'x-total': '7' });

  test.each([
    ['total', '1,234', 1234],
    ['total', '1.000', 1000],
    ['header:X-Total', null, 7],
    [{ path: 'total', pattern: 'of (\\d+)' }, '1-2 of 40', 40],
  ])('at %j', async (total, served, expected) => {
    const result = await collectFrom(withTotal(served), { total });
    expect([result.total, await totalOf(result.target)]).toEqual([expected, expected]);
  });

  test.each([undefined, -1, '10,000+'])('%s beside rows fails, or warns where it is an estimate', async (served) => {
    expect((await collectFrom(withTotal(served), { total: 'total' })).failure.message).toMatch(/`total`/);
    const { warnings } = await collectFrom(withTotal(served), { total: 'total', total_is: 'estimate' });
    expect(warnings).toMatchObject([{ code: 'missing_total' }]);
  });

  test('from a count endpoint', async () => {
    const { target, site } = await collectFrom(({ path, query }) =>
      path === '/count' ? reply(query.body, query.body[0] === '{' ? 'application/json' : 'text/plain') : none(),
    );
    const counting = (body, path) => {
      const count = { url_template: `${site.url}/count?body=${encodeURIComponent(body)}&on={from}`, path };
      return totalOf(target, { ...target.source, count });
    };
    expect([await counting('12\n'), await counting('{"n":3}', 'n')]).toEqual([12, 3]);
    await expect(counting('{"n":3}', 'm')).rejects.toThrow(/no number at m/);
    expect(await totalOf(target)).toBeNull();
  });
});

test('cut, as a flag or as two counts', async () => {
  const answer = () => json({ data: items(2), yes: true, no: false, given: 2, due: 3 });
  const cuts = ['yes', 'no', { path: 'given', less_than: 'due' }, { path: 'due', less_than: 'due' }];
  const results = await Promise.all(cuts.map((cut) => collectFrom(answer, { cut })));
  expect(results.map(({ cut }) => cut !== null)).toEqual([true, false, true, false]);
});
