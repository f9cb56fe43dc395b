import { describe, expect, test } from 'vitest';
import { CannotRunError, UsageError } from '../../src/core/errors.js';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { watchDataset } from '../../src/operations/watch/watch.js';
import { hasPostgres, onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

function watcherOf(database) {
  const session = sessionOf(database, newDataset());
  const source = { session, records: [], printed: [], failures: [], waits: [], closed: 0, watch: null };
  let slept = 0;
  const sleep = async (ms) => {
    source.waits.push(ms);
    slept += ms;
  };
  source.watch = (options = {}, context = {}) =>
    watchDataset(
      { every: 60_000, cycles: 1, ...options },
      {
        ...session,
        clock: { now: () => slept, sleep },
        database: async () => database,
        context: async () => session,
        close: async () => void source.closed++,
        update: () => storeRecords(session, source.records).then(() => ({ complete: true })),
        write: async (lines) =>
          void source.printed.push(
            ...lines
              .trim()
              .split('\n')
              .map((line) => JSON.parse(line).id),
          ),
        onUpdate() {},
        onFailure: (message) => source.failures.push(message),
        ...context,
      },
    );
  return source;
}

const ids = (records) => records.map(({ id }) => id);
const postsTo = (hook) => hook.requests.map(({ path, body }) => `${path} ${ids(JSON.parse(body).records)}`);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  test('announces once what any command stored since the first watch, and no amendment or return', async () => {
    const source = watcherOf(database());
    await storeRecords(source.session, numbered(2));
    source.records = numbered(4);
    await source.watch({ cycles: 2 });
    expect([sorted(source.printed), source.closed, source.waits]).toEqual([[3, 4], 2, [60_000]]);
    await storeRecords(source.session, [{ ...numbered(1)[0], amount: 99 }, ...numbered(1200, 5)]);
    source.records = numbered(1204);
    await source.watch();
    expect(sorted(source.printed)).toEqual(ids(numbered(1202, 3)));
  });

  test('a second row under one key is a new record', async () => {
    const source = watcherOf(database());
    source.records = numbered(1);
    await source.watch();
    source.records.push({ id: 1, day: '2020-02-01' });
    await source.watch({ cycles: 2 });
    expect(source.printed).toEqual([1, 1]);
  });

  test('lines that stdout did not take come again', async () => {
    const source = watcherOf(database());
    source.records = numbered(2);
    const write = () => Promise.reject(new CannotRunError('closed'));
    await expect(source.watch({ cycles: 3 }, { write })).rejects.toThrow('closed');
    await source.watch();
    expect(sorted(source.printed)).toEqual([1, 2]);
  });

  test('outlives a busy database and a failed update', async () => {
    const source = watcherOf(database());
    const faults = { open: [new CannotRunError('in use')], update: [new UsageError('bad answer')] };
    const last = await source.watch(
      { cycles: 3 },
      {
        database: async () => (faults.open.length ? Promise.reject(faults.open.pop()) : database()),
        update: () =>
          faults.update.length ? Promise.reject(faults.update.pop()) : storeRecords(source.session, numbered(1)),
      },
    );
    expect([last.error, source.printed]).toEqual([null, [1]]);
    expect(source.failures.join()).toMatch(/in use.*bad answer/);
  });

  test('a watch that was refused is not the first', async () => {
    const source = watcherOf(database());
    const update = () => Promise.reject(new UsageError('give --from'));
    await expect(source.watch({ cycles: 2 }, { update })).rejects.toThrow('give --from');
    await storeRecords(source.session, numbered(2));
    source.records = numbered(3);
    await source.watch();
    expect(source.printed).toEqual([3]);
  });

  test('notifications wait for the receiver, keep their order and their key, and show no secret', async () => {
    const source = watcherOf(database());
    let down = true;
    const hook = await serve(() => (down ? status(503) : json({})));
    const notify = `${hook.url.replace('//', '//me:hunter2@')}/hunter2`;
    source.records = numbered(1100);
    expect((await source.watch({ notify })).waiting).toBe(1100);
    expect([hook.requests.length, source.waits]).toEqual([3, [500, 1000]]);
    expect(source.failures).toEqual(['--notify failed: HTTP 503. The outbox keeps 1,100 records to send again.']);
    down = false;
    source.records = numbered(1101);
    expect((await source.watch({ notify, cycles: 2 })).waiting).toBe(0);
    const taken = hook.requests.slice(3);
    const keys = hook.requests.map(({ headers }) => headers['idempotency-key']);
    expect([new Set(keys.slice(0, 4)).size, new Set(keys).size]).toEqual([1, taken.length]);
    expect(taken.flatMap(({ body }) => ids(JSON.parse(body).records))).toEqual(source.printed);
    expect(source.printed).toHaveLength(1101);
    expect(JSON.parse(taken[0].body).dataset).toBe(source.session.dataset.name);
    expect(taken[0].headers.authorization).toBe(`Basic ${btoa('me:hunter2')}`);
  });

  test('a plain watch and two URLs each get every record once', async () => {
    const source = watcherOf(database());
    const hook = await serve(() => json({}));
    const watchers = [{}, { notify: `${hook.url}/a` }, { notify: `${hook.url}/b` }];
    for (const options of watchers) await source.watch(options);
    source.records = numbered(1);
    for (const options of [...watchers, ...watchers]) await source.watch(options);
    source.records = numbered(2);
    for (const options of watchers.toReversed()) await source.watch(options);
    expect(source.printed).toEqual([1, 1, 1, 2, 2, 2]);
    expect(postsTo(hook)).toEqual(['/a 1', '/b 1', '/b 2', '/a 2']);
  });

  test('a batch waits for its own URL, whatever the password, and the URL is not stored', async () => {
    const source = watcherOf(database());
    const hook = await serve(({ headers }) => status(headers.authorization === `Basic ${btoa('me:old')}` ? 401 : 200));
    const withPassword = (password) => `${hook.url.replace('//', `//me:${password}@`)}/hunter2`;
    source.records = numbered(1);
    expect((await source.watch({ notify: withPassword('old') })).waiting).toBe(1);
    source.records = numbered(2);
    const logged = [];
    const other = await source.watch({ notify: `${hook.url}/b` }, { emit: ({ message }) => logged.push(message) });
    expect([other.waiting, logged]).toEqual([0, [expect.stringContaining('another URL keeps 1 record')]]);
    await source.watch({ notify: withPassword('new') });
    expect(postsTo(hook)).toEqual(['/hunter2 1', '/b 2', '/hunter2 1', '/hunter2 2']);
    const { rows } = await database().pool.query('select receiver from backfill_store.watch_positions');
    for (const { receiver } of rows) expect(receiver).toMatch(/^(stdout|[0-9a-f]{32})$/);
  });

  test('an unnamed position and outbox go to the first URL, even after a plain watch', async () => {
    const source = watcherOf(database());
    const hook = await serve(({ path }) => status(path === '/down' ? 404 : 200));
    source.records = numbered(1);
    await source.watch({ notify: `${hook.url}/down` });
    await database().pool.query(
      `update backfill_store.watch_positions set receiver = 'unnamed'
      where dataset = (select id from backfill_store.datasets where name = $1)`,
      [source.session.dataset.name],
    );
    source.records = numbered(2);
    for (const notify of [undefined, `${hook.url}/a`, `${hook.url}/b`]) await source.watch({ notify });
    expect(postsTo(hook)).toEqual(['/down 1', '/a 1', '/a 2']);
  });

  test('Retry-After outlasts a cycle, a redirect is not taken, and drop empties the outbox', async () => {
    const source = watcherOf(database());
    const answers = [status(429, { 'retry-after': '90' }), status(302, { location: '/login' })];
    const hook = await serve(() => answers.shift());
    source.records = numbered(1);
    expect((await source.watch({ notify: hook.url, cycles: 3 })).waiting).toBe(1);
    expect(hook.requests).toHaveLength(2);
    await dropDataset(database(), source.session.dataset.name);
    expect((await database().pool.query('select from backfill_store.outbox')).rows).toEqual([]);
  });
});

describe.skipIf(!hasPostgres)('two watchers on one server', () => {
  const database = sharedDatabase('server');

  test('print and send each record once, in order', async () => {
    const source = watcherOf(database());
    const hook = await serve(() => json({}));
    await source.watch();
    await storeRecords(source.session, numbered(2600));
    const watch = () => source.watch({ notify: hook.url }, { update: async () => ({ complete: true }) });
    await Promise.all([watch(), watch()]);
    expect(sorted(source.printed)).toEqual(ids(numbered(2600)));
    expect(hook.requests.flatMap(({ body }) => ids(JSON.parse(body).records))).toEqual(source.printed);
  });
});
