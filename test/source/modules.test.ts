import { createHmac } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { fingerprintOf } from '../../src/config/fingerprint.js';
import { loadConfigFile } from '../../src/config/load.js';
import { loadModules } from '../../src/config/load-modules.js';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { openDataset, UsageError } from '../../src/index.js';
import { transformRecords } from '../../src/source/code/transform.js';
import { pageRequest } from '../../src/source/request.js';
import { queueNameOf } from '../../src/sync/workers/queue-name.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';
import { hasPostgres, newLocation } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';
import { readWindow, targetOf } from '../support/target.js';

const HTTP = { delay: 0, backoff: '1ms', retries: 1 };
const JANUARY = { start: Date.parse('2020-01-01'), end: Date.parse('2020-02-01') };
const ROWS = [1, 2, 3].map((id) => ({ id, day: `2020-01-0${id}`, amount: id * 10 }));

/** Writes a config with one source, and files beside it. Gives the config's path. */
function folderWith(source, files = {}) {
  const folder = mkdtempSync(join(inject('scratch'), 'module-'));
  const config = JSON.stringify(configOf({ name: 'own', http: HTTP, ...source }));
  for (const [name, text] of Object.entries({ ...files, 'backfill.json': config })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, 'backfill.json');
}

const load = (file, env = {}) => loadModules(loadConfigFile(file, env, NOW));
const read = (dataset, span = JANUARY) => readWindow(targetOf(dataset), { span });
const readCode = (fetch, more = {}, env = {}) =>
  read(datasetOf(configOf({ name: 'own', fetch, ...more, http: { ...HTTP, ...more.http } }), env));
const idsOf = ({ rows }) => rows.map(({ typed }) => Number(unpackTexts(typed)[0]));

describe('loading', () => {
  test.each([
    ['x.mjs', 'const rows = await Promise.resolve([{ id: 1 }]);\nexport const fetch = () => rows;'],
    ['x.js', 'module.exports = { fetch: () => [{ id: require("node:path").sep.length }] };'],
    ['x.js', 'export default { *fetch() { yield [{ id: 1 }]; } };'],
    ['x.ts', 'import { id } from "./id.js";\nenum E { A }\nexport const fetch = (): object[] => [{ id: id + E.A }];'],
  ])('%s loads: %s', async (module, text) => {
    const file = folderWith({ module }, { [module]: text, 'id.ts': 'export const id: number = 1;' });
    expect(idsOf(await read(await load(file)))).toEqual([1]);
  });

  test.each([
    ['\n\nexport const fetch = (;', /^x\.mjs, line 3: the module does not load/],
    ['\nthrow new Error("no luck");', /^x\.mjs, line 2: .*no luck/],
    ['\nimport x from "not-installed";\nexport const fetch = x;', /^x\.mjs, line 2: .*not-installed/],
    ['\nexport const fetch = 5;', /^x\.mjs, line 2: `fetch` is not a function/],
    ['export const fetchAll = () => [];', /exports fetchAll/],
    ['export const transform = (row) => row;', /does not export `fetch`/],
    ['\n\nexport function fetch() {}', /^x\.mjs, line 3: `fetch` gave nothing/],
    ['export const fetch = () => ({ data: [] });', /line 1: `fetch` gave an object with nothing at `records`/],
    ['export const fetch = () => [1].map(async (id) => ({ id }));', /gave a Promise as a record/],
    ['export const fetch = () => [{ id: new Map() }];', /a record with a Map in it/],
    ['export const fetch = () => ({ records: [], total: "many" });', /`total` that is no count/],
  ])('%j is refused', async (text, message) => {
    const error = await load(folderWith({ module: 'x.mjs' }, { 'x.mjs': text }))
      .then(read)
      .catch((thrown) => thrown);
    expect([error instanceof UsageError, error.message]).toEqual([true, expect.stringMatching(message)]);
  });

  test('a command that only reads does not run the module', async () => {
    const dataset = await openDataset(folderWith({ module: 'x.mjs' }, { 'x.mjs': 'throw new Error("ran");' }), {
      env: {},
    });
    onTestFinished(() => dataset.close());
    expect((await dataset.records().next()).done).toBe(true);
    await expect(dataset.run({ from: '2020' })).rejects.toThrow(/ran/);
  });

  test('the fingerprint is the same before and after the module has run', async () => {
    const unloaded = loadConfigFile(
      folderWith({ module: 'x.mjs' }, { 'x.mjs': 'export const fetch = () => [];' }),
      {},
      NOW,
    );
    const loaded = await loadModules(unloaded);
    expect(fingerprintOf(loaded, loaded.sources[0])).toEqual(fingerprintOf(unloaded, unloaded.sources[0]));
  });

  test('workers agree whatever their folder, host and secret, and differ with the code or an option', () => {
    const queue = (text, options) =>
      queueNameOf(
        loadConfigFile(
          folderWith({ module: 'x.mjs', options }, { 'x.mjs': text }),
          { KEY: `k3y-0123456789-${text.length}` },
          NOW,
        ),
      );
    const first = queue('a\n', { base: 'http://a.test/v1', token: '${KEY}' });
    expect(queue('a\r\n', { base: 'http://b.test/v1', token: '${KEY}' })).toBe(first);
    expect(queue('b\n', { base: 'http://a.test/v1', token: '${KEY}' })).not.toBe(first);
    expect(queue('a\n', { base: 'http://a.test/v2', token: '${KEY}' })).not.toBe(first);
  });
});

describe('fetch', () => {
  test('gets the window, and gives pages with a total and a cut', async () => {
    let context = {};
    const answer = await readCode(
      async function* (given) {
        context = given;
        yield { records: ROWS.slice(0, 2), total: 7 };
        return { records: ROWS.slice(2), cut: 'quota' };
      },
      { partitions: { desk: ['a'] }, options: { size: 2, none: null } },
    );
    expect(context).toMatchObject({
      from: '2020-01-01',
      to: '2020-01-31',
      end: '2020-02-01T00:00:00.000Z',
      partition: { desk: 'a' },
      options: { size: 2, none: null },
    });
    expect([idsOf(answer), answer.total, answer.cut]).toEqual([[1, 2, 3], 7, expect.stringContaining('quota')]);
  });

  test('what it throws names the line, and no secret', async () => {
    const text = 'type A = 1;\n\nexport function fetch({ options }) {\n  throw new Error(`bad ${options.token}`);\n}';
    const file = folderWith({ module: 'x.ts', options: { token: '${KEY}' } }, { 'x.ts': text });
    const { failure } = await read(await load(file, { KEY: 'open-sesame' }));
    expect(failure.message).toBe('`fetch` threw (x.ts, line 4): bad ${KEY}');
  });

  test('a wait, a loop and a poll that never end time out', async () => {
    const site = await serve(() => json({ state: 'running' }, 202));
    const loop = () => {
      for (;;);
    };
    const poll = async ({ fetch }) => {
      for (;;) await fetch(site.url).catch(() => {});
    };
    for (const fetch of [() => new Promise(() => {}), loop, poll])
      expect((await readCode(fetch, { http: { timeout: '100ms' } })).failure.message).toMatch(/timed out/);
  });

  test('a generator that repeats itself is cut', async () => {
    const { cut } = await readCode(async function* () {
      for (;;) yield ROWS;
    });
    expect(cut).toMatch(/same page/);
  });

  test('an error answer fails the window unless the module looks at its status', async () => {
    const site = await serve(() => json({ error: 'no such day' }, 404));
    const careless = await readCode(async ({ fetch }) => (await (await fetch(site.url)).json()).rows ?? []);
    expect(careless.failure.message).toMatch(/HTTP 404.*no such day/);
    expect(idsOf(await readCode(async ({ fetch }) => ((await fetch(site.url)).status === 404 ? ROWS : [])))).toEqual([
      1, 2, 3,
    ]);
  });

  test('long numbers keep their digits', async () => {
    const site = await serve(() => ({ status: 200, headers: {}, body: '[{"id":9007199254740993}]' }));
    const { rows } = await readCode(async ({ fetch }) => [
      ...(await (await fetch(site.url)).json()),
      { id: 2n ** 70n },
    ]);
    expect(rows.map(({ raw }) => raw)).toEqual(['{"id":9007199254740993}', '{"id":1180591620717411303424}']);
  });

  test('without a URL in the options, credentials go to the first origin alone', async () => {
    const [first, second] = [await serve(() => json([])), await serve(() => json([]))];
    const http = { auth: { type: 'bearer', token: 'tok-1' } };
    await readCode(async ({ fetch }) => (await fetch(first.url)) && (await fetch(second.url)).json(), { http });
    expect([first, second].map(({ requests }) => requests[0].headers.authorization)).toEqual([
      'Bearer tok-1',
      undefined,
    ]);
  });
});

describe('request and transform', () => {
  test('a redirect to another origin is not signed, and a throw fails the window', async () => {
    const other = await serve(() => json({ data: ROWS }));
    const site = await serve(() => status(302, { location: other.url }));
    const through = (request) => read(datasetOf(configOf(sourceAt(site.url, { request }))));
    await through((request) => ({ ...request, headers: { ...request.headers, 'X-Sign': 's' } }));
    expect([site, other].map(({ requests }) => requests[0].headers['x-sign'])).toEqual(['s', undefined]);
    expect((await through(() => Promise.reject(new Error('no key')))).failure.message).toMatch(
      /`request` threw.*no key/,
    );
    await expect(through(() => {})).rejects.toThrow(/`request` gave nothing/);
  });

  test('transform keeps its order when only some calls are async, and must say null to drop', async () => {
    const run = (transform) =>
      transformRecords(datasetOf(configOf(sourceAt('http://x.test', { transform }))).sources[0], ROWS);
    const mixed = (row) => [Promise.resolve(null), [row, row], row][row.id - 1];
    expect(await run(mixed)).toEqual([[], [ROWS[1], ROWS[1]], [ROWS[2]]]);
    await expect(run(() => {})).rejects.toThrow(UsageError);
  });
});

describe('files', () => {
  const csv = (...ids) => `id,day\n${ids.map((id) => `${id},2020-01-01\n`).join('')}`;
  const DAY = { start: JANUARY.start, end: Date.parse('2020-01-02') };
  const readFiles = async (source, files, span = DAY) => read(await load(folderWith(source, files)), span);

  test('a glob is a catalogue of files in any format', async () => {
    const files = { 'old (1)/a10.csv': csv(3), 'old (1)/a2.JSON': '[{"id":2}]', 'old (1)/x/a1.csv': csv(9) };
    expect(idsOf(await readFiles({ path: 'old (1)/a*' }, files, null))).toEqual([2, 3]);
    expect((await readFiles({ path: 'new/*' }, files, null)).failure.message).toBe('no file matches new/*');
  });

  test('dates may be folders, and files may be packed', async () => {
    const source = { path: '{from:yyyy/MM/dd}.csv.gz', unpack: 'gzip' };
    expect(idsOf(await readFiles(source, { '2020/01/01.csv.gz': gzipSync(csv(1)) }))).toEqual([1]);
  });

  test('a missing page is a failure', async () => {
    const [source, files] = [{ path: '{from}-{n}.csv' }, { '2020-01-01-1.csv': csv(1), '2020-01-01-3.csv': csv(3) }];
    expect((await readFiles(source, files)).failure.message).toBe('there is no file 2020-01-01-2.csv');
    expect(idsOf(await readFiles(source, { ...files, '2020-01-01-2.csv': csv(2) }))).toEqual([1, 2, 3]);
  });

  test.each(['..', 'a/../..', '/a'])('the value %s may not be put into a path', async (desk) => {
    await expect(readFiles({ path: 'a/{desk}/{from}.csv', partitions: { desk } }, {})).rejects.toThrow(/lead out/);
  });

  test.skipIf(!hasPostgres)('files are found among many missing ones', async () => {
    const files = { '2020-01-09.csv': 'id,day\n9,2020-01-09\n', '2020-01-23.csv': 'id,day\n23,2020-01-23\n' };
    const file = folderWith({ path: '{from}.csv' }, files);
    const dataset = await openDataset(file, { env: {}, database: await newLocation('postgres') });
    onTestFinished(() => dataset.close());
    expect((await dataset.run({ from: '2020-01', to: '2020-01' })).complete).toBe(false);
    expect(await dataset.sql('select id::int from items order by 1')).toEqual([{ id: 9 }, { id: 23 }]);
  });
});

test('a placeholder alone in a JSON body keeps its type, and other braces are text', () => {
  const query = '{a(b:{from:$from}){id} c{{cursor}} {{other}}}';
  const body = {
    query,
    at: ['{from}', '{from:X}', 'x{from}'],
    of: ['{year}', '{open}', '{zip}'],
    after: ['{cursor.id}', '{cursor.no}'],
  };
  const more = {
    body,
    window: { format: 'unix' },
    partitions: { year: 2020, open: true, zip: '10' },
    pagination: { next: 'last' },
  };
  const [source] = datasetOf(configOf(sourceAt('http://x.test', more))).sources;
  const sent = pageRequest(source, { span: JANUARY, partition: source.partitions[0] }, { cursor: { id: 7 } });
  expect(JSON.parse(sent.body.text)).toEqual({
    query: '{a(b:{from:$from}){id} c{cursor} {{other}}}',
    at: [1577836800, '1577836800', 'x1577836800'],
    of: [2020, true, '10'],
    after: [7, null],
  });
});

test('a rotated refresh token serves the next login, in a later run too', async () => {
  let turn = 0;
  const site = await serve(({ path, body, headers }) => {
    if (path !== '/login')
      return headers.authorization === `Bearer access-${turn}` ? json({ data: ROWS }) : status(401);
    if (body !== `grant_type=refresh_token&refresh_token=refresh-${turn}&client_id=me`) return status(400);
    return json({ access_token: `access-${++turn}`, refresh_token: `refresh-${turn}` });
  });
  const auth = { type: 'oauth2', token_url: `${site.url}/login`, client_id: 'me', refresh_token: 'refresh-0' };
  const run = async () => idsOf(await read(datasetOf(configOf(sourceAt(site.url, { http: { auth } })))));
  expect([await run(), await run(), turn]).toEqual([[1, 2, 3], [1, 2, 3], 2]);
});

describe('examples', () => {
  const example = async (name, { url }, env = {}) =>
    read(await load(`examples/${name}.yaml`, { SITE: url, SCRAPE_PAGE_DELAY_S: '0', ...env }));

  test('the signed API', async () => {
    const site = await serve(({ url, headers }) => {
      const signed = [headers['x-time'], headers['x-nonce'], 'GET', url, ''].join('\n');
      if (headers['x-signature'] !== createHmac('sha256', 's3cret').update(signed).digest('hex')) return status(401);
      return site.requests.length === 1 ? status(503, { 'retry-after': '0' }) : json({ data: ROWS, total: 3 });
    });
    expect(idsOf(await example('signed-api', site, { API_KEY_ID: 'me', API_SECRET: 's3cret' }))).toEqual([1, 2, 3]);
    expect(new Set(site.requests.map(({ headers }) => headers['x-nonce'])).size).toBe(2);
  });

  test('the export job', async () => {
    const files = await serve(() => json(ROWS));
    const site = await serve(() =>
      site.requests.length < 3
        ? json({ id: 'j', state: 'running' }, 202)
        : json({ id: 'j', state: 'done', rows: 3, download: `${files.url}/j.json` }),
    );
    const answer = await example('export-job', site, { API_TOKEN: 'tok-1' });
    expect([idsOf(answer), answer.total]).toEqual([[1, 2, 3], 3]);
    expect(site.requests.map(({ method }) => method)).toEqual(['POST', 'GET', 'GET']);
    expect([site, files].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer tok-1', undefined]);
  });

  test('GraphQL', async () => {
    const site = await serve(({ body }) => {
      const { after } = JSON.parse(body).variables;
      const [nodes, pageInfo] = [
        after ? ROWS.slice(2) : ROWS.slice(0, 2),
        { endCursor: `${after}+`, hasNextPage: !after },
      ];
      return json({ data: { payments: { totalCount: 3, nodes, pageInfo } } });
    });
    expect(idsOf(await example('graphql', site))).toEqual([1, 2, 3]);
    expect(JSON.parse(site.requests[0].body).variables).toEqual({
      since: 1577836800,
      until: 1580515200,
      first: 100,
      after: null,
    });
  });
});
