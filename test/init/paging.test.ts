import { expect, test } from 'vitest';
import { html, json, reply, serve, status } from '../support/server.js';
import { between, idsOf, init, JUNE, MARCH, plain } from './support.js';

const archive = (answer) =>
  serve((request) => answer(between(request.query.from, request.query.to).map(plain), request.query, request));
const page = (rows, at) => (at < 0 ? [] : rows.slice(at, at + 20));
const onward = (rows, at, spell) => (at + 20 < rows.length ? spell(at + 20) : null);

const SOURCES = {
  'pages from 1, pasted at page 3': [
    '&page=3',
    (rows, query) => json({ data: page(rows, (query.page - 1) * 20) }),
    { type: 'page', start: 1 },
  ],
  'pages from 1, where page 0 is page 1': [
    '&page=1',
    (rows, query) => json({ data: page(rows, Math.max(0, query.page - 1) * 20) }),
    { type: 'page', start: 1 },
  ],
  'pages from 0, pasted at page 1': [
    '&page=1',
    (rows, query) => json({ data: page(rows, query.page * 20) }),
    { type: 'page', start: 0 },
  ],
  'an offset from 0': ['&skip=40', (rows, query) => json(page(rows, +query.skip)), { type: 'offset', start: 0 }],
  'an offset from 1': [
    '&start=1',
    (rows, query) => (query.start < 1 ? status(400) : json(page(rows, query.start - 1))),
    { type: 'offset', start: 1 },
  ],
  'an offset that is rounded to pages': [
    '&offset=0',
    (rows, query) => json(page(rows, query.offset - (query.offset % 20))),
    { type: 'offset', start: 0 },
  ],
  'a page number that the URL does not show': [
    '',
    (rows, query) => json({ count: rows.length, data: page(rows, ((query.page ?? 1) - 1) * 20) }),
    { type: 'page', start: 1 },
  ],
  'an offset that nothing shows': [
    '&limit=20',
    (rows, query) => json(page(rows, +(query.offset ?? 0))),
    { type: 'offset', start: 0 },
  ],
  'pages of an odd size that nothing shows': [
    '',
    (rows, { page = 1 }) => json(rows.slice((page - 1) * 17, page * 17)),
    { type: 'page', start: 1 },
  ],
  'a token that the URL does not show': [
    '',
    (rows, { pageToken = 't0' }) => {
      const at = +pageToken.slice(1);
      return json({ items: page(rows, at), nextPageToken: onward(rows, at, (next) => `t${next}`) });
    },
    { type: 'cursor', next: 'nextPageToken' },
  ],
  'a cursor, pasted at a later page': [
    '&after=c40',
    (rows, { after = 'c0' }) => {
      const at = +after.slice(1);
      const info = { endCursor: `c${at + 20}`, hasNextPage: at + 20 < rows.length };
      return json({ items: page(rows, at), pageInfo: info });
    },
    { type: 'cursor', next: 'pageInfo.endCursor', has_next: 'pageInfo.hasNextPage' },
  ],
  'a cursor that starts at *': [
    '&cursor=*',
    (rows, { cursor }) => {
      const at = cursor === '*' ? 0 : +cursor;
      return json({ message: { 'next-cursor': String(at + 20), items: page(rows, at) } });
    },
    { type: 'cursor', next: 'message.next-cursor', first_cursor: '*' },
  ],
  'the last id as a cursor': [
    '',
    (rows, query) => {
      const at = rows.findIndex(({ id }) => id === +query.starting_after) + 1;
      return json({ data: page(rows, at), has_more: at + 20 < rows.length });
    },
    { type: 'cursor', next: 'data.-1.id', has_next: 'has_more' },
  ],
  'a Link header': [
    '',
    (rows, { from, to, x = 0 }) => {
      const link = onward(rows, +x, (next) => `</api?from=${from}&to=${to}&x=${next}>; rel="next"`);
      return json(page(rows, +x), 200, link ? { link } : {});
    },
    { type: 'next_link' },
  ],
  'a link in the body': [
    '',
    (rows, { from, to, x = 0 }) =>
      json({
        data: page(rows, +x),
        links: { next: onward(rows, +x, (next) => `/api?from=${from}&to=${to}&x=${next}`) },
      }),
    { type: 'next_link', next: 'links.next' },
  ],
};

test.each(Object.entries(SOURCES))('%s', async (_, [more, answer, pagination]) => {
  const site = await archive(answer);
  const { source, fetch, unsure } = await init(`${site.url}/api?${MARCH}${more}`);
  expect(source.pagination).toEqual(pagination);
  expect(unsure).toEqual([]);
  expect(site.requests.length).toBeLessThan(14);
  expect(idsOf(await fetch(JUNE.from, JUNE.end))).toEqual(JUNE.ids);
});

test.each(['a token that the URL does not show', 'a Link header', 'pages from 0, pasted at page 1'])(
  'a sample that fits on one page still shows %s',
  async (name) => {
    const [more, answer, pagination] = SOURCES[name];
    const site = await archive(answer);
    const { source } = await init(`${site.url}/api?from=2020-03-01&to=2020-03-03${more.replace('1', '0')}`);
    expect(source.pagination).toEqual(pagination);
  },
);

test('an OAI-PMH server gets its token alone, and its empty answer is recognised', async () => {
  const site = await serve(({ query }) => {
    if (query.resumptionToken && query.from) return status(400);
    const [from, until, at] = query.resumptionToken?.split('|') ?? [query.from, query.until, 0];
    const rows = between(from, until);
    const records = page(rows, +at).map(
      ({ id, day }) => `<record><header><identifier>${id}</identifier><datestamp>${day}</datestamp></header></record>`,
    );
    const token = `<resumptionToken cursor="${at}">${onward(rows, +at, (next) => `${from}|${until}|${next}`) ?? ''}</resumptionToken>`;
    const body = rows.length
      ? `<ListRecords>${records.join('')}${token}</ListRecords>`
      : '<error code="noRecordsMatch"/>';
    return reply(`<OAI-PMH>${body}</OAI-PMH>`, 'text/xml');
  });
  const { config, fetch } = await init(`${site.url}/oai?verb=ListRecords&from=2020-03-01&until=2020-03-31`);
  expect(config).toMatchObject({ key: ['identifier'], time: 'datestamp' });
  expect(await fetch(JUNE.from, JUNE.end)).toHaveLength(90);
  expect(await fetch('2019-01-01', '2019-02-01')).toEqual([]);
});

test('a busy source is not taken for one without a page 0', async () => {
  const site = await archive((rows, query) => (query.page === '0' ? status(503) : json(page(rows, query.page * 20))));
  await expect(init(`${site.url}/api?${MARCH}&page=1`)).rejects.toThrow(/HTTP 503.*Nothing was written/);
});

test('more records than were served, and no way to them, is marked', async () => {
  const site = await archive((rows) => json({ total: rows.length, data: page(rows, 0) }));
  const { source, draft } = await init(`${site.url}/api?${MARCH}`);
  expect(source.total).toBe('total');
  expect(draft.text).toMatch(/UNSURE: The answer says that there are more records/);
});

test.each([
  ['the matches, not the page', (rows, at) => ({ count: page(rows, at).length, numFound: rows.length }), 'numFound'],
  ['the matches, not the pages', (rows) => ({ total_pages: 500, meta: { count: rows.length } }), 'meta.count'],
  ['not the size of the whole archive', () => ({ total: 1098 }), undefined],
])('the total is %s', async (_, envelope, total) => {
  const site = await archive((rows, { offset }) => json({ ...envelope(rows, +offset), data: page(rows, +offset) }));
  expect((await init(`${site.url}/api?${MARCH}&offset=0`)).source.total).toBe(total);
});

test('a count that never passed the rows served is no evidence', async () => {
  const site = await archive((rows) => json({ count: Math.min(rows.length, 111), data: rows.slice(0, 111) }));
  expect((await init(`${site.url}/api?${MARCH}`)).source).toMatchObject({ total: 'count', total_is: 'estimate' });
});

test('a GraphQL cursor, beside braces that are no placeholder', async () => {
  const site = await serve(({ body }) => {
    const { query, variables } = JSON.parse(body);
    const rows = between(variables.from, variables.to).map((record) => ({ node: plain(record) }));
    const at = Number(variables.after ?? 0);
    const pageInfo = { endCursor: String(at + 20), hasNextPage: at + 20 < rows.length };
    return /\{ ?cursor ?\}/.test(query) ? json({ data: { list: { edges: page(rows, at), pageInfo } } }) : status(400);
  });
  const body = '{"query":"query{list{edges{cursor}}}","variables":{"from":"2020-03-01","to":"2020-03-31"}}';
  const { source, fetch } = await init(`curl ${site.url}/graphql --data-raw '${body}'`);
  expect(source.body.variables).toEqual({ from: '{from}', to: '{to}', after: '{cursor}' });
  expect(idsOf(await fetch(JUNE.from, JUNE.end))).toEqual(JUNE.ids);
});

test('a page number in the path of an HTML list', async () => {
  const site = await serve(({ path }) => {
    const rows = page(between('2020-01-01', '2020-01-31'), (path.split('/')[2] - 1) * 20);
    const items = rows.map(({ id }) => `<li><a href="/item/${id}">Item ${id}</a> <b>${id}.50</b></li>`);
    return items.length > 0 ? html(`<ul id="items">${items.join('')}</ul><ul><li>a</li><li>b</li></ul>`) : status(404);
  });
  const { source, fetch } = await init(`${site.url}/page/2/`);
  expect([source.url_template, source.records]).toEqual([`${site.url}/page/{n}/`, '#items > li']);
  expect(await fetch()).toHaveLength(93);
});

test('a total in a header', async () => {
  const site = await archive((rows, { _page }) =>
    json(page(rows, (_page - 1) * 20), 200, { 'x-total-count': rows.length }),
  );
  expect((await init(`${site.url}/api?${MARCH}&_page=1`)).source.total).toBe('header:x-total-count');
});
