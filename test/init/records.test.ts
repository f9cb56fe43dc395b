import { expect, test } from 'vitest';
import { html, json, reply, serve } from '../support/server.js';
import { between, init, MARCH, plain, RECORDS } from './support.js';

const archiveOf = async (shape) => {
  const site = await serve(({ query }) => json({ data: between(query.from, query.to).map(shape) }));
  return init(`${site.url}/api?${MARCH}`);
};

test('types follow the values', async () => {
  const { config, unsure } = await archiveOf(({ id, day }) => ({
    id,
    day,
    branch: String(id % 200).padStart(3, '0'),
    shares: id % 5 ? '6,29,221' : '-',
    open: id % 2 === 0,
    due: id % 7 ? '03/04/2021' : '03/25/2021',
    signed: '01/02/2021',
    seen_at: 1_600_000_000 + id,
    serial: 1_600_000_000 + id,
    tags: ['a'],
    never: null,
  }));
  expect(config.fields).toEqual({
    id: 'number',
    day: 'date',
    branch: 'text',
    shares: 'number',
    open: 'boolean',
    due: { type: 'date', format: 'M/d/yyyy' },
    signed: { type: 'date', format: 'M/d/yyyy' },
    seen_at: { type: 'timestamp', format: 'unix' },
    serial: 'number',
  });
  expect([config.null_values, unsure]).toEqual([['', '-'], ['fields']]);
});

test.each([
  ['an id, before a field that is unique by chance', ({ id }) => ({ user_id: id * 7, price: id / 4, id }), ['id']],
  ['a reference, where the id only numbers the answer', ({ id }, index) => ({ id: index, ref: `R${id}` }), ['ref']],
  ['a nested id', ({ id }) => ({ node: { id }, user: { id: id + 5 } }), ['id']],
  ['labels, before amounts', ({ id }) => ({ price: id, side: 'abc'[id % 3] }), ['day', 'side']],
])('the key is %s', async (_, shape, key) => {
  const { config } = await archiveOf((record, index) => ({ day: record.day, ...shape(record, index) }));
  expect(config.key).toEqual(key);
});

test('the records are not the longer list of facets', async () => {
  const facets = RECORDS.map(({ id }) => ({ value: id, count: 1 }));
  const site = await serve(() => json({ facets, result: { people: RECORDS.slice(0, 3).map(plain) } }));
  expect((await init(site.url)).source.records).toBe('result.people');
});

test('rows that are lists take the names given beside them', async () => {
  const site = await serve(() =>
    json({
      fields: ['Code', 'Full name'],
      data: [
        ['01', 'a'],
        ['02', 'b'],
      ],
    }),
  );
  expect((await (await init(site.url)).fetch())[1]).toEqual({ code: '02', full_name: 'b' });
});

test('JSON Lines without dates is a catalogue', async () => {
  const site = await serve(() => reply('{"sku":"a","n":1}\n{"sku":"b","n":2}\n', 'application/x-ndjson'));
  const { config, source, draft } = await init(`${site.url}/v1/products`);
  expect([config.dataset, config.key, source.format, draft.next.words]).toEqual(['products', ['sku'], 'jsonl', []]);
});

test('RSS is a feed', async () => {
  const items = RECORDS.slice(0, 8)
    .reverse()
    .map(
      ({ id, at }) =>
        `<item><guid isPermaLink="false">g${id}</guid><pubDate>${new Date(at).toUTCString()}</pubDate></item>`,
    );
  const site = await serve(() => reply(`<rss><channel><title>t</title>${items.join('')}</channel></rss>`, 'text/xml'));
  const { config, source } = await init(site.url);
  expect(config).toMatchObject({ key: ['guid'], time: 'pubDate' });
  expect(source).toMatchObject({ records: 'rss.channel.item', order: 'newest_first' });
});

const MENU = `<nav><ul>${'<li><a href="/x">A long entry of the menu</a></li>'.repeat(30)}</ul></nav>`;

test('HTML cards, with a Next link and a total', async () => {
  const site = await serve(({ query: { at = 0 } }) => {
    const cards = RECORDS.slice(+at, Math.min(+at + 7, 31)).map(
      ({ id, day }) =>
        `<div class="card c${id % 2}" data-id="${id}"><h2><a href="/job/${id}">Job ${id}</a></h2><span class="city">Graz</span><time datetime="${day}">then</time></div>`,
    );
    const next = +at + 7 < 31 ? `<a href="?at=${+at + 7}">Next ›</a>` : '';
    return html(`${MENU}<p class="found">31 jobs found</p><main>${cards.join('')}</main>${next}`);
  });
  const { source, config, fetch } = await init(`${site.url}/jobs`);
  expect([source.records, source.total.path, config.key]).toEqual(['div.card', 'p.found', ['id']]);
  const records = await fetch();
  expect(records).toHaveLength(31);
  expect(records[0]).toEqual({ id: '1', title: 'Job 1', url: `${site.url}/job/1`, city: 'Graz', time: '2020-01-01' });
});

test('an HTML table takes its names from the headings', async () => {
  const site = await serve(({ query }) => {
    const rows = between(query.from, query.to).map(
      ({ id, day }) => `<tr><td>N${id}</td><td>${day}</td><td>5</td></tr>`,
    );
    return html(`${MENU}<table><tr><th>Ref</th><th>Filed on</th><th>Fee</th></tr>${rows.join('')}</table>`);
  });
  const { fetch } = await init(`${site.url}/?${MARCH}`);
  expect((await fetch('2020-01-01', '2020-01-02'))[0]).toEqual({ ref: 'N1', filed_on: '2020-01-01', fee: '5' });
});

test("the source's and the request's text stays text", async () => {
  const odd = ['${HOME}', 'a: b # c', '{from}', 'x\nsources: []', '<<', 'é'.repeat(40), '*a', 'true'];
  const site = await serve(({ query }) => {
    const rows = between(query.from, query.to).map(({ id, day }) => ({
      '${PATH} id': id,
      day,
      ...Object.fromEntries(odd.map((name) => [name, '21/02/2021'])),
    }));
    return json({ '${LIST}': rows });
  });
  const found = await init(
    `curl '${site.url}/api?${MARCH}&q=\${HOME}{n}' -H 'X-Note: \${HOME}' -d '{"q":"$\${A} {b}"}'`,
  );
  const [record] = await found.fetch('2020-06-01', '2020-06-02', { HOME: 'leak', A: 'leak' });
  expect(Object.values(record).filter((value) => value === '2021-02-21')).toHaveLength(odd.length);
  expect(site.requests.at(-1)).toMatchObject({
    query: { q: '${HOME}{n}' },
    headers: { 'x-note': '${HOME}' },
    body: '{"q":"$${A} {b}"}',
  });
});

test('the key of HTML records is their own link, not their number or a link that they share', async () => {
  const cards = RECORDS.slice(0, 12).map(
    ({ id }) =>
      `<article><i class="no">${id}</i><a href="/tag">Tag</a><a class="more" href="/d/${id}">more</a></article>`,
  );
  const { config, source, unsure } = await init((await serve(() => html(cards.join('')))).url);
  expect(config.key.map((name) => source.map[name])).toEqual(['.more@href']);
  expect(unsure).toEqual(['records', 'key']);
});

test('plain text is no list', async () => {
  await expect(init((await serve(() => reply('Hello', 'text/plain'))).url)).rejects.toThrow(
    /no JSON, XML, HTML or table: Hello/,
  );
});
