import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { html, json, serve, status } from '../support/server.js';
import { between, MARCH, plain } from './support.js';

const QUICK = { SCRAPE_PAGE_DELAY_S: '0' };
const archive = () => serve(({ query }) => json({ data: between(query.from, query.to).map(plain) }));

test('init writes a config, prints the command that runs it, and keeps the file unless forced', async () => {
  const site = await archive();
  const { run, json: runJson, read, files } = project(undefined, QUICK);
  const call = ['init', `${site.url}/api?${MARCH}`, '--config', 'march.yaml'];
  const { next } = await runJson(call);
  expect(next).toBe('backfill --from 2020-03-01 --to 2020-03-31 --config march.yaml');
  expect(files()).toEqual(['march.yaml']);
  expect((await runJson(next.split(' ').slice(1))).records.new).toBe(93);

  const written = read('march.yaml');
  site.requests.length = 0;
  expect((await run(call, 2)).stderr).toContain('--force');
  expect([read('march.yaml'), site.requests]).toEqual([written, []]);
  await run('init --preset arxiv --config march.yaml --force');
  expect(read('march.yaml')).toContain('OAI-PMH');
});

test('a curl command comes from stdin, also as Windows saves it, and its cookie is shown nowhere', async () => {
  const site = await archive();
  const { start, read } = project(undefined, QUICK);
  const call = start('init --curl - --verbose --config backfill.json');
  call.child.stdin.end(Buffer.from(`\ufeffcurl '${site.url}/api?${MARCH}&key=SECRET1' \\\r\n -b s=SECRET2`, 'utf16le'));
  await call.done;
  expect(call.stdout).toContain('SOURCE_COOKIE');
  expect(JSON.parse(read('backfill.json')).key).toEqual(['id']);
  expect(call.stdout + call.stderr + read('backfill.json')).not.toContain('SECRET');
});

test.each([
  ['a block', () => status(403), /blocked the request/],
  ['an empty list', () => json({ facets: [{ name: 'a' }], data: [] }), /has no records/],
  ['a page that scripts fill', () => html('<div id="app"></div>'), /no element repeats/],
])('%s writes nothing', async (_, answer, message) => {
  const { run, files } = project(undefined, QUICK);
  expect((await run(['init', (await serve(answer)).url], 2)).stderr).toMatch(message);
  expect(files()).toEqual([]);
});

test.each([
  ['init example.org/api', /not a URL/],
  ['init', /one of a URL, a file, --curl FILE, --module and --preset NAME/],
  ['init --preset nse', /Did you mean `nse-insider`/],
  ['init --curl missing.txt', /missing\.txt/],
])('%s is a wrong call', async (call, message) => {
  const { run, files } = project();
  expect((await run(call, 2)).stderr).toMatch(message);
  expect(files()).toEqual([]);
});
