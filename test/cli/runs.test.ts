import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { serve, status } from '../support/server.js';
import { smallArchive } from '../support/small-archive.js';

const YEAR = '--from 2020 --to 2020';
const configFor = (archive, more = {}) => configOf(sourceAt(archive.url, { total: 'total' }), more);
const quickDatabase = async () => ({ BACKFILL_DATABASE_URL: await newLocation(QUICKEST) });

test('the database lies beside the config, and the printed repair command works as it stands', async () => {
  const archive = await smallArchive();
  const here = project();
  mkdirSync(join(here.dir, 'sub'));
  here.write('sub/a.json', configFor(archive));
  const { stdout, stderr } = await here.run(`${YEAR} --config sub/a.json --quiet`, 3);
  expect(stdout).toMatch(/gap +2020-03-10 +archive +failed: .*500/);
  expect(stderr).toBe('');
  expect(readdirSync(join(here.dir, 'sub'))).toContain('.backfill');
  archive.fault = null;
  const [, repair] = /[` ]backfill (gaps --config[^`\n]*)/.exec(stdout);
  expect((await here.run(repair)).stdout).toMatch(/ complete\n[\s\S]+3 new/);
});

test('status, accepting a gap, rekey and drop', async () => {
  const archive = await smallArchive();
  const here = project(configFor(archive), await quickDatabase());
  await here.run(YEAR, 3);
  expect((await here.run('status', 3)).stdout).toMatch(/2020 {2}■{11}F■{48} {2}99\.7%/);
  await here.run(['gaps', '--accept', 'lost in a flood']);
  const found = await here.json('status');
  expect(found).toMatchObject({ complete: true, records: 1095, gaps: [] });
  expect(found.sources[0].coverage.map(({ outcome }) => outcome)).toEqual(['complete', 'accepted', 'complete']);
  expect((await here.run('gaps --list')).stdout).toMatch(/accepted +2020-03-10.*lost in a flood/);
  here.write('backfill.json', configFor(archive, { key: ['day'] }));
  expect((await here.run('rekey --dry-run')).stdout).toMatch(/would merge +365 keys/);
  expect(await here.json('drop --yes')).toMatchObject({ dropped: true });
  expect((await here.json('status')).records).toBe(0);
});

test.each(['SIGINT', 'SIGTERM'])('%s ends a run that waits for an answer, and says how to go on', async (signal) => {
  const archive = await smallArchive(null);
  archive.before = () => new Promise(() => {});
  const here = project(configFor(archive), await quickDatabase());
  const call = here.start(YEAR);
  await vi.waitUntil(() => archive.requests.length > 0, { timeout: 60_000 });
  call.child.kill(signal);
  expect(await call.done).toMatchObject({ code: 130, stdout: '', stderr: expect.stringContaining('to go on') });
  archive.before = async () => {};
  expect((await here.json(YEAR)).records.new).toBe(archive.records.length);
});

test('a reader that leaves does not turn gaps into success, and a slow one gets all of a long result', async () => {
  const archive = await smallArchive();
  const here = project(configOf(sourceAt(archive.url, { total: 'total' })), await quickDatabase());
  const left = here.start(YEAR);
  left.child.stdout.destroy();
  expect(await left.done).toMatchObject({ code: 3, stderr: expect.not.stringContaining('EPIPE') });
  here.write('backfill.json', configOf(sourceAt(archive.url, { window: { max: '1d' } }), { dataset: 'daily' }));
  expect((await here.json('--from 2000 --to 2019 --dry-run')).windows).toHaveLength(7305);
});

test('a database that is down is exit 1, without its password', async () => {
  const closed = await serve(() => (response) => response.destroy());
  const url = closed.url.replace('http://', 'postgres://me:hunter2@');
  const { stderr } = await project(configFor(closed)).run(`status --database ${url}/db`, 1);
  expect(stderr).toContain('127.0.0.1');
  expect(stderr).not.toMatch(/hunter2|^\s+at /m);
});

test('preview shows pages and records, opens no database, and exits 3 on a problem', async () => {
  const here = project(configFor(await smallArchive(status(500))));
  expect((await here.run('preview --from 2020-01 --to 2020-01')).stdout).toMatch(
    /93 rows +http.*[\s\S]+day +"2020-01-01"/,
  );
  expect((await here.json('preview --from 2020-03 --to 2020-03', 3)).problem).toContain('500');
  expect(here.files()).toEqual(['backfill.json']);
});

test("the demo passes its own checks whatever the user's settings, and leaves nothing", async () => {
  const proxy = await serve(() => status(502));
  const here = project();
  const settings = { BACKFILL_DATABASE_URL: 'mine', HTTP_PROXY: proxy.url, http_proxy: proxy.url, TMPDIR: here.dir };
  const { stdout } = await here.run('demo', 0, settings);
  expect(stdout).toMatch(/2019-03-04 kept failing[\s\S]+Complete: [\d,]+ records/);
  expect(proxy.requests).toEqual([]);
  expect(here.files()).toEqual([]);
});
