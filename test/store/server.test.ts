import { connect, createServer } from 'node:net';
import { sql } from 'kysely';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/db/database.js';
import { copyInto } from '../../src/store/db/dialect.js';
import { hasPostgres, newLocation, onBothDatabases, openForTest, queryServer } from '../support/databases.js';
import { bench, days, item, sorted } from '../support/store.js';

async function listening(server) {
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** A way to the server that breaks once, as the next statement that holds `text` is sent or answered. */
async function faultyLink(location) {
  const { hostname, port } = new URL(location);
  const link = { url: '', fault: null };
  const proxy = createServer((client) => {
    const server = connect(Number(port || 5432), hostname);
    const cut = () => [client, server].map((socket) => socket.destroy());
    let cutReply = false;
    client.on('data', (bytes) => {
      const fault = link.fault && bytes.includes(link.fault.text) ? link.fault : null;
      if (fault) link.fault = null;
      cutReply ||= fault?.when === 'answered';
      if (fault?.when === 'sent') cut();
      else server.write(bytes);
    });
    server.on('data', (bytes) => (cutReply ? cut() : client.write(bytes)));
    for (const socket of [client, server]) socket.on('error', cut).on('close', cut);
  });
  link.url = Object.assign(new URL(location), { host: `127.0.0.1:${await listening(proxy)}` }).href;
  return link;
}

test('no message holds the password', async () => {
  const port = await listening(createServer((socket) => socket.destroy()));
  const places = [
    [`postgres://me:hunter2@127.0.0.1:${port}/db`, 'CannotRunError'],
    [`postgres://127.0.0.1:${port}/db?password=hunter2`, 'CannotRunError'],
    [`postgres://me:hunter2/x@127.0.0.1:${port}/db`, 'UsageError'],
    [`mysql://me:hunter2@127.0.0.1:${port}/db`, 'UsageError'],
  ];
  for (const [url, name] of places) {
    await expect(openDatabase(url)).rejects.toMatchObject({ name, message: expect.not.stringContaining('hunter2') });
  }
});

onBothDatabases((kind) => {
  test('a fault of the program is not taken for a lost connection', async () => {
    const { db } = await openForTest(await newLocation(kind));
    const fault = new RangeError('not the network');
    const fail = () => {
      throw fault;
    };
    function* failingRows() {
      yield Buffer.from('PGCOPY\n');
      fail();
    }
    const copy = (tx) => copyInto(tx, 'backfill_store.migrations', failingRows());
    await expect(db.transaction().execute(copy)).rejects.toBe(fault);
    await expect(sql`select ${{ toPostgres: fail }}::text`.execute(db)).rejects.toBe(fault);
    await expect(sql`select ${1}::int, $2::int`.execute(db)).rejects.toMatchObject({ code: '08P01' });
    expect((await sql`select 1 as one`.execute(db)).rows).toEqual([{ one: 1 }]);
  });

  test('a transaction in which a statement failed is not taken for committed', async () => {
    const { db } = await openForTest(await newLocation(kind));
    const ignoringFailure = (tx) => sql`select 1 / 0`.execute(tx).catch(() => {});
    await expect(db.transaction().execute(ignoringFailure)).rejects.toThrow('rolled back');
  });

  test('a newer schema is refused', async () => {
    const location = await newLocation(kind);
    const database = await openDatabase(location);
    await database.pool.query(`insert into backfill_store.migrations values (9999, 'future')`);
    await database.close();
    await expect(openDatabase(location)).rejects.toThrow(/newer version/);
  });
});

describe.skipIf(!hasPostgres)('on a server', () => {
  test('three that start at once migrate once, and store each record once', async () => {
    const location = await newLocation('server');
    const served = Array.from({ length: 1500 }, (_, index) => item(index % 1400, index % 97));
    const load = async (width) => {
      const b = bench(await openForTest(location), {}, 'items');
      const windows = Array.from({ length: 100 / width }, (_, index) => days(index * width, (index + 1) * width));
      const request = { purpose: String(width), signal: new AbortController().signal, emit: () => {} };
      return {
        b,
        result: await b.store.withLease(request, () => b.run(served, width === 20 ? windows.reverse() : windows)),
      };
    };
    const loads = await Promise.all([10, 20, 50].map(load));
    expect(loads.reduce((sum, { result }) => sum + result.new, 0)).toBe(served.length);
    expect(await loads[0].b.current()).toEqual(sorted(served));
    expect(await loads[0].b.history()).toHaveLength(served.length);
  });

  test.each([
    ['commit', 'answered'],
    ['commit', 'sent'],
    ['PGCOPY', 'sent'],
  ])('an answer is stored once when the connection breaks as %s is %s', async (text, when) => {
    const link = await faultyLink(await newLocation('server'));
    const b = bench(await openForTest(link.url));
    const run = await b.start();
    link.fault = { text: text === 'commit' ? '\x0bcommit\0' : text, when };
    const served = Array.from({ length: 300 }, (_, id) => item(id, 3));
    expect(await b.put(run, days(0, 10), served)).toMatchObject({ arrived: 300 });
    expect(link.fault).toBeNull();
    expect(await b.store.ledger({ source: 'archive', partition: null })).toHaveLength(1);
    expect((await b.store.settle(b.optionsOf(run))).records.new).toBe(300);
    expect(await b.current()).toHaveLength(300);
  });

  test('work goes on after the server ends every connection', async () => {
    const location = await newLocation('server');
    const b = bench(await openForTest(location));
    await b.run([item(1, 3)]);
    await queryServer(
      location,
      'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
    );
    expect(await b.run([item(1, 3), item(2, 3)])).toMatchObject({ new: 1 });
  });
});
