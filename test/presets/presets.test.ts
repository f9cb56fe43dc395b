import { expect, test } from 'vitest';
import { loadConfigText } from '../../src/config/load.js';
import { spellCommand } from '../../src/core/command-line.js';
import { presetDraft, presetNames } from '../../src/operations/init/presets.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { html, json, reply, serve, status } from '../support/server.js';
import * as standIn from './stand-ins.js';
import { DAY, events, isoOf, NOW, onDays, openPreset } from './support.js';

const { CAP, PAGE, troubled } = standIn;

const JANUARY = { from: '2024-01', to: '2024-01' };
const CONTACT = { CONTACT_EMAIL: 'someone@example.org' };

async function open(name, handle, options = {}) {
  const site = await serve(handle);
  return { site, ...(await openPreset(name, site, await newLocation(QUICKEST), options)) };
}

function expectAll(records, field, served) {
  const numbers = (list) => list.map(Number).sort((a, b) => a - b);
  expect(numbers(records.map((record) => record[field]))).toEqual(numbers(served.map(({ n }) => n)));
}

/** The least milliseconds between two requests that each source allows, or 1 s where it states none. */
const PACES = {
  arxiv: 3000,
  crossref: 1000,
  'federal-register': 200,
  'github-issues': 6000,
  'hacker-news': 360,
  'nse-insider': 1000,
  'nvd-cve': 6000,
  'sec-edgar': 100,
  'usgs-earthquakes': 1000,
  willhaben: 1000,
};

test.each(presetNames())('%s keeps to its pace, and names the variables that it reads', (name) => {
  const { text, variables, next } = presetDraft(name);
  for (const { http } of loadConfigText(text, name, CONTACT, Date.parse(NOW)).sources)
    expect(http.delay).toBeGreaterThanOrEqual(PACES[name]);
  expect(variables.map((each) => each.name)).toEqual([...text.matchAll(/\$\{(\w+)/g)].map(([, each]) => each));
  expect(text).toContain(`# Try: ${spellCommand(next)}`);
});

test('nse-insider goes on with the successor endpoint', async () => {
  const all = events('2026-03-01', 92, 3);
  const { run } = await open('nse-insider', troubled(standIn.nse(all), 3, html('<h1>Bad Gateway</h1>', 502)));
  const records = await run({ from: '2026-03', to: '2026-05' });
  expectAll(records, 'did', all);
  expect(records.find(({ did }) => did === '1')).toMatchObject({
    date: '2026-02-28T18:30:00.000Z',
    secAcq: 0.05,
    intimDt: null,
  });
  expect(records.at(-1)).toMatchObject({ _source: 'filings', xmlFileName: `/${all.length}.xml` });
});

test('usgs-earthquakes narrows what is refused, and follows an event whose time is revised', async () => {
  const all = events('2024-01-01', 31, 9);
  const { run } = await open('usgs-earthquakes', standIn.usgs(all));
  const records = await run(JANUARY);
  expectAll(records, 'id', all);
  expect(records[0]).toMatchObject({ time: isoOf(all[0].at), magnitude: 1.5, latitude: -20.25 });
  all[50].at -= 2500;
  const revised = await run({ ...JANUARY, refetch: true });
  expectAll(revised, 'id', all);
  expect(revised.find(({ id }) => id === '51').time).toBe(isoOf(all[50].at));
});

test('federal-register is not fooled by a count that stops with the rows', async () => {
  const all = events('2024-01-01', 31, 9);
  const smaller = { 'per_page=1000': `per_page=${PAGE}`, 'row_cap: 10000': `row_cap: ${CAP}` };
  const { run } = await open('federal-register', standIn.federalRegister(all), { smaller });
  expectAll(await run({ from: '2023-06', to: '2024-01' }), 'document_number', all);
});

test('sec-edgar names a contact, and stays within the depth limit', async () => {
  const all = events('2024-01-01', 31, 9);
  const smaller = { 'max_pages: 100': `max_pages: ${CAP / PAGE}`, 'row_cap: 10000': `row_cap: ${CAP}` };
  const { run } = await open('sec-edgar', standIn.edgar(all), { smaller, env: CONTACT });
  const records = await run(JANUARY);
  expectAll(records, '_id', all);
  expect(records[0].cik).toBe('0000000042');
  expect(() => loadConfigText(presetDraft('sec-edgar').text, 'preset', {}, 0)).toThrow(/CONTACT_EMAIL is not set/);
});

const NO_HITS = { timed_out: false, _shards: { failed: 0 }, hits: { total: { value: 0 }, hits: [] } };

test.each([
  ['timed_out', { timed_out: true }],
  ['failed_shards', { _shards: { failed: 2 } }],
  ['error_message', { errorMessage: 'Task timed out' }],
])('sec-edgar does not take an answer with %s for the whole', async (name, sign) => {
  const all = events('2024-01-01', 4, 2);
  const smaller = { 'dataset: edgar_filings': `dataset: edgar_${name}` };
  const short = json({ ...NO_HITS, ...sign });
  const { dataset } = await open('sec-edgar', () => short, { smaller, env: CONTACT });
  const { gaps } = await dataset.run({ from: '2024-01-01', to: '2024-01-04' });
  expect(gaps[0].reason).toMatch(/says that it is cut|Task timed out/);
  await dataset.close();
  const { run } = await open('sec-edgar', troubled(standIn.edgar(all), 1, short), { smaller, env: CONTACT });
  expectAll(await run({ from: '2024-01-01', to: '2024-01-04' }), '_id', all);
});

test('github-issues gets past the cap, a throttle and a timed-out search, with or without a token', async () => {
  const all = events('2024-01-01', 31, 9);
  const smaller = {
    'per_page=100': `per_page=${PAGE}`,
    'max_pages: 10': `max_pages: ${CAP / PAGE}`,
    'row_cap: 1000': `row_cap: ${CAP}`,
  };
  const timedOut = troubled(standIn.github(all), 6, json({ total_count: 0, incomplete_results: true, items: [] }));
  const without = await open('github-issues', troubled(timedOut, 2, json({ message: 'rate limit' }, 403)), { smaller });
  expectAll(await without.run(JANUARY), 'id', all);
  expect(without.site.requests[0].headers).not.toHaveProperty('authorization');
  await without.dataset.close();
  const { run, site } = await open('github-issues', standIn.github(all), {
    smaller,
    env: { GITHUB_TOKEN: 'made-up-token' },
  });
  expectAll(await run({ from: '2024-01-05', to: '2024-01-06' }), 'id', onDays(all, '2024-01-05', '2024-01-06'));
  expect(site.requests[0].headers.authorization).toBe('Bearer made-up-token');
});

test('nvd-cve keeps to 120 days, and follows an entry that changes', async () => {
  const all = events('2025-12-01', 190, 1);
  const { run, site } = await open('nvd-cve', troubled(standIn.nvd(all), 2, status(403)));
  expectAll(await run({ from: '2025-12' }), 'id', all);
  expect(site.requests[0].headers).not.toHaveProperty('apikey');
  all[0].at = Date.parse(NOW) - DAY;
  const records = await run();
  expectAll(records, 'id', all);
  expect(records.at(-1)).toMatchObject({
    id: '1',
    last_modified: isoOf(all[0].at),
    description: 'A flaw',
    base_score: 8.7,
  });
});

test('hacker-news gets past a silent cap, with a total that is only an estimate', async () => {
  const all = events('2024-01-01', 3, 130);
  const smaller = { 'hitsPerPage=1000': `hitsPerPage=${CAP}`, 'row_cap: 1000': `row_cap: ${CAP}` };
  const { run } = await open('hacker-news', standIn.algolia(all), { smaller });
  expectAll(await run({ from: '2024-01-01', to: '2024-01-03' }), 'objectID', all);
});

test('arxiv resumes with the token alone, reads the empty answer, and withdraws a deleted record', async () => {
  const all = events('2026-05-15', 30, 3);
  const { run } = await open('arxiv', standIn.oaiPmh(all));
  const records = await run({ from: '2026-04' });
  expectAll(records, 'identifier', all);
  expect(records[0]).toMatchObject({ title: 'On\n  things', sets: ['cs'], authors: [{ keyname: 'Doe' }] });
  Object.assign(all[0], { at: Date.parse(NOW), deleted: true });
  expectAll(await run(), 'identifier', all.slice(1));
});

test('crossref loses no rows when a page fails', async () => {
  const all = events('2024-01-01', 6, 31);
  const { run, site } = await open('crossref', standIn.crossref(all, 2), { env: CONTACT });
  expectAll(await run({ from: '2024-01-01', to: '2024-01-06' }), 'DOI', all);
  expect(site.requests[0].query.mailto).toBe(CONTACT.CONTACT_EMAIL);
});

test("willhaben asks nothing that robots.txt forbids until the site's consent is stated", async () => {
  const all = events('2026-06-05', 2, 3);
  const site = await serve(standIn.willhaben(all), {
    robots: reply('User-agent: *\nDisallow: /webapi/', 'text/plain'),
  });
  const database = await newLocation(QUICKEST);
  const refused = await openPreset('willhaben', site, database, {
    smaller: { 'dataset: adverts': 'dataset: consent' },
  });
  await expect(refused.run()).rejects.toThrow(/consent, set http\.robots: ignore/);
  expect(site.requests).toEqual([]);
  await refused.dataset.close();
  const smaller = { 'dataset: adverts': 'dataset: consent', '# robots: ignore': 'robots: ignore' };
  const later = await openPreset('willhaben', site, database, {
    smaller,
    env: { BACKFILL_NOW: '2026-06-16T12:00:00Z' },
  });
  expectAll(await later.run(), 'id', all);
});

test('willhaben reads Vienna time, and an update stops at known adverts', async () => {
  const all = events('2026-06-05', 10, 11);
  const { run, site } = await open('willhaben', standIn.willhaben(all));
  const records = await run();
  expect(records.map(({ published }) => published)).toEqual(all.map(({ at }) => isoOf(at)));
  expect(records[0]).toMatchObject({ heading: 'A bicycle', price: 12.5 });
  all.push({ n: 999, at: Date.parse(NOW) });
  site.requests.length = 0;
  expectAll(await run(), 'id', all);
  // The second page brings nothing new, and so ends the reading.
  expect(site.requests).toHaveLength(2);
});
