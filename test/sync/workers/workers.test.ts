import { describe, expect, test, vi } from 'vitest';
import { project } from '../../support/cli.js';
import { configOf, sourceAt } from '../../support/config.js';
import { hasPostgres, newLocation, queryServer } from '../../support/databases.js';
import { openInProcess } from '../../support/library.js';
import { json, serve, status } from '../../support/server.js';
import { idsOf, rowsOver } from '../harness.js';

const RANGE = '--from 2019 --to 2020 --distributed';
const YEARS = { from: '2019', to: '2020', distributed: true };
const rows = rowsOver('2019-01-01', '2020-12-31', 4);
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 25 });
const never = () => new Promise(() => {});

/** `site.before(request)` may hold a request up, or give another reply. */
async function cluster(source = {}) {
  const site = await serve(async (request) => {
    const { from, to } = request.query;
    site.busiest = Math.max(site.busiest, ++site.busy);
    const other = await site.before(request);
    site.busy--;
    return other ?? json({ data: rows.filter(({ day }) => from <= day && day <= to).slice(0, 173) });
  });
  Object.assign(site, { busy: 0, busiest: 0, before: () => {} });
  const url = await newLocation('server');
  const config = configOf(sourceAt(site.url, source));
  const here = project(config, { BACKFILL_DATABASE_URL: url });
  return {
    ...here,
    site,
    config,
    url,
    async workerProcess(more = {}) {
      const worker = here.start('worker', more);
      await until(() => expect(worker.stderr).toContain('waiting for windows'));
      return worker;
    },
    open: () => openInProcess(config, url),
    /** A worker in the test's process, for where no signal is sent. Gives its dataset, whose `close` stops it. */
    async worker(own = config, more = {}) {
      const dataset = await openInProcess(own, url, more);
      await new Promise((resolve, reject) => {
        dataset
          .worker({ onProgress: ({ message }) => message?.includes('waiting for windows') && resolve() })
          .catch(reject);
      });
      return dataset;
    },
    versions: async () => idsOf(await queryServer(url, 'select id::int from backfill.items_history')),
    jobs: () => queryServer(url, 'select state, data::text, output::text from backfill_queue.job'),
  };
}

describe.skipIf(!hasPostgres)('workers', { timeout: 90_000 }, () => {
  test('share a range behind a silent cap, and take up the windows of one that is killed', async () => {
    const { site, worker, workerProcess, start, versions, jobs } = await cluster({
      http: { concurrency: 1, pace: 'worker' },
    });
    const doomed = await workerProcess();
    site.before = () => (site.requests.length === 4 ? never() : undefined);
    const run = start(`${RANGE} --json`);
    await until(() => expect(site.requests).toHaveLength(4));
    doomed.child.kill('SIGKILL');
    await Promise.all([worker(), worker()]);
    expect(await run.done).toMatchObject({ code: 0, stderr: expect.stringContaining('a worker fell silent') });
    expect(JSON.parse(run.stdout)).toMatchObject({ complete: true, records: { new: rows.length } });
    expect(await versions()).toEqual(idsOf(rows));
    expect(await jobs()).toEqual([]);
  });

  test('keep to one concurrency together, count their requests, and outlive dropped connections', async () => {
    const { site, worker, open, versions, url } = await cluster({ http: { concurrency: 2 } });
    await Promise.all([worker(), worker(), worker()]);
    site.before = async () => {
      await new Promise((done) => setTimeout(done, 60));
      if (site.requests.length % 9 !== 0) return;
      await queryServer(
        url,
        'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
      ).catch(() => {});
    };
    const summary = await (await open()).run(YEARS);
    expect(summary).toMatchObject({ complete: true, requests: site.requests.length });
    expect(site.busiest).toBe(2);
    expect(await versions()).toEqual(idsOf(rows));
  });

  test('all heed a Retry-After that one was given, also in the next run', async () => {
    const { site, worker, open, json } = await cluster({ http: { concurrency: 1 } });
    site.before = () => status(429, { 'retry-after': '3600' });
    const first = await worker();
    expect(JSON.stringify((await (await open()).run(YEARS)).gaps)).toContain('Come back after');
    await first.close();
    await worker();
    expect(JSON.stringify((await json('gaps --distributed', 3)).gaps)).toContain('Come back after');
    expect(site.requests).toHaveLength(1);
  });

  test('keep their secrets out of the queue, and hand windows back when they are stopped', async () => {
    const token = 'only-the-worker-knows';
    const auth = { type: 'bearer', token: '${TOKEN:-}' };
    const { site, worker, workerProcess, start, versions, jobs } = await cluster({ http: { auth } });
    const first = await workerProcess({ TOKEN: token });
    site.before = never;
    const run = start(RANGE);
    await until(() => expect(site.requests.length).toBeGreaterThan(0));
    const queued = JSON.stringify(await jobs());
    expect(queued).toContain('window');
    expect(queued).not.toContain(token);
    first.child.kill('SIGTERM');
    expect((await first.done).code).toBe(130);
    site.before = () => {};
    await worker(undefined, { TOKEN: token });
    expect(await run.done).toMatchObject({ code: 0, stderr: expect.not.stringContaining('fell silent') });
    expect(new Set(site.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${token}`]));
    expect(await versions()).toEqual(idsOf(rows));
  });

  test('with another config take nothing, and the run says so', async () => {
    const { site, config, worker, run, jobs } = await cluster();
    await worker({ ...config, key: ['id', 'day'] });
    expect((await run(RANGE, 2)).stderr).toContain('The workers have another config');
    expect(site.requests).toEqual([]);
    expect(await jobs()).toEqual([]);
  });

  test('pass a fault of the config on to the run, and serve the next one', async () => {
    const { site, worker, open, run, versions } = await cluster();
    await worker();
    site.before = () => json({ data: [{ number: 1, day: '2019-01-01' }] });
    expect((await run(RANGE, 2)).stderr).toMatch(/`id`.*number/);
    const dataset = await open();
    await dataset.drop({ yes: true });
    site.before = () => {};
    expect((await dataset.run(YEARS)).complete).toBe(true);
    expect(await versions()).toEqual(idsOf(rows));
  });
});

test('the embedded database is refused, and not created', async () => {
  const { run, files } = project(configOf(sourceAt('http://127.0.0.1:9')));
  for (const words of ['worker', RANGE]) expect((await run(words, 2)).stderr).toContain('needs a Postgres server');
  expect(files()).toEqual(['backfill.json']);
});
