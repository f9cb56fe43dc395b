import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { ConnectionLost } from '../../src/store/db/backend.js';
import { openServer } from '../../src/store/db/server.js';
import { keywordsOf } from '../../src/store/libpq/parameters.js';
import { takeSnapshot } from '../../src/store/queries/snapshot.js';
import { openJobQueue } from '../../src/store/queue/job-queue.js';
import { hasPostgres, newLocation, openForTest, queryServer } from '../support/databases.js';
import { behindPooler, canServeTls, freePort, hasPgbouncer, startTlsServer } from './servers.js';

const USES_TLS = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';

test.each([
  ['postgres://me:a#b?c+d@e@h/my%23db', { user: 'me', password: 'a#b?c+d@e', host: 'h', dbname: 'my#db' }],
  ['postgres://h1:1,[::1],h3:3/db', { host: 'h1,::1,h3', port: '1,,3', dbname: 'db' }],
  [
    'postgresql://?host=/run/pg&dbname=db&user=me@h&password=a+b',
    { host: '/run/pg', dbname: 'db', user: 'me@h', password: 'a+b' },
  ],
  ['postgres://%2Frun%2Fpg?options=-c+a%3D1', { host: '/run/pg', options: '-c a=1' }],
  ['postgres://h?sslmode=verify-full&ssl=true', { host: 'h', sslmode: 'verify-full' }],
])('%s is read', (url, keywords) => expect(keywordsOf(url, {})).toEqual(keywords));

describe.skipIf(!canServeTls)('a server with TLS', () => {
  let server: Awaited<ReturnType<typeof startTlsServer>>;
  let closedPort: number;
  const fill = (text) =>
    text.replaceAll('$dir', server.directory).replaceAll('$port', server.port).replaceAll('$closed', closedPort);
  async function usesTls(place, variables = '') {
    const env = { HOME: server.directory, ...Object.fromEntries(new URLSearchParams(fill(variables))) };
    const backend = await openServer(`postgres://${fill(place)}`, env);
    onTestFinished(() => backend.close());
    return (await backend.pool.query(USES_TLS)).rows[0].ssl;
  }

  beforeAll(async () => {
    server = await startTlsServer([
      'local all all trust',
      'host all postgres 127.0.0.1/32 trust',
      'hostnossl all plain 127.0.0.1/32 trust',
      'hostssl all secure 127.0.0.1/32 scram-sha-256',
      'hostssl all certified 127.0.0.1/32 cert',
    ]);
    closedPort = await freePort();
    await queryServer(
      fill('postgres://postgres@127.0.0.1:$port/postgres'),
      `create user plain; create user certified; create user secure superuser password 'a#b:c'`,
    );
    writeFileSync(join(server.directory, 'passwords'), '*:*:*:other:no\n*:*:postgres:secure:a#b\\:c\n', {
      mode: 0o600,
    });
    writeFileSync(
      join(server.directory, '.pg_service.conf'),
      fill('[a]\nhost=127.0.0.1\nport=$port\nuser=postgres\n[b]\nport=1\n'),
    );
  });
  afterAll(() => server?.stop());

  const HERE = '127.0.0.1:$port/postgres';
  test.each([
    [`postgres@${HERE}`, '', true],
    [`plain@${HERE}`, '', false],
    [`postgres@${HERE}?sslmode=disable`, 'PGSSLMODE=require', false],
    [`postgres@${HERE}`, 'PGSSLMODE=disable', false],
    [`postgres@${HERE}?sslmode=allow`, '', false],
    [`secure:a#b:c@${HERE}?sslmode=allow`, '', true],
    [`secure:a#b:c@${HERE}?sslmode=require&channel_binding=require`, '', true],
    [`secure@${HERE}?passfile=$dir/passwords`, '', true],
    [`postgres@${HERE}?sslmode=verify-ca&sslrootcert=$dir/server.crt`, '', true],
    ['postgres@localhost:$port?hostaddr=127.0.0.1', 'PGSSLMODE=verify-full&PGSSLROOTCERT=$dir/server.crt', true],
    [`certified@${HERE}?sslcert=$dir/client.crt&sslkey=$dir/client.key`, '', true],
    ['postgres@:$port?host=$dir&sslmode=require', '', false],
    [`postgres@127.0.0.1:$closed,${HERE}?target_session_attrs=read-write`, '', true],
    ['?service=a', '', true],
  ])('%s with "%s" connects, and TLS is %s', async (place, variables, expected) => {
    expect(await usesTls(place, variables)).toBe(expected);
  });

  test.each([
    [`plain@${HERE}?sslmode=require`, /pg_hba/],
    [`postgres@${HERE}?sslmode=require&sslrootcert=$dir/other.crt`, /self.signed.*sslrootcert/],
    [`postgres@${HERE}?sslmode=verify-full`, /self.signed/],
    [`postgres@${HERE}?sslrootcert=system`, /self.signed/],
    [`postgres@${HERE}?sslmode=verify-full&sslrootcert=$dir/server.crt`, /does not match/],
    [`postgres@${HERE}?sslmode=verify-ca`, /needs a root certificate/],
    [`postgres@${HERE}?sslmode=require&sslrootcert=$dir/missing`, /sslrootcert cannot be read/],
    [`postgres@${HERE}?sslmode=required`, /sslmode must be/],
    [`postgres@${HERE}?target_session_attrs=standby`, /not standby/],
    [`secure:wrong@${HERE}`, /password authentication failed for user "secure"\. /],
    [`secure@${HERE}`, /asks for a password/],
  ])('%s is refused for good', async (place, message) => {
    const error = await usesTls(place).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error).not.toBeInstanceOf(ConnectionLost);
  });

  test('snapshots and the job queue connect in the same way', async () => {
    vi.stubEnv('HOME', server.directory);
    onTestFinished(() => void vi.unstubAllEnvs());
    const database = await openForTest(fill(`postgres://secure:a%23b%3Ac@${HERE}`));
    const [found, snapshot] = await takeSnapshot(database, undefined, async (run) => [
      await run(sql.raw(USES_TLS)),
      null,
    ]);
    await snapshot.close();
    expect(found).toEqual([{ ssl: true }]);
    const queue = await openJobQueue(database, systemClock(), 'windows');
    const job = { id: crypto.randomUUID(), owner: 'run', text: 'window' };
    await queue.add(job);
    expect(await queue.take()).toEqual(job);
  });
});

test.skipIf(!hasPostgres || !hasPgbouncer)('a server without TLS serves prefer, and not require', async () => {
  const url = await behindPooler(await newLocation('server'), 'session', 2);
  await (await openServer(url, { PGSSLMODE: 'prefer' })).close();
  await expect(openServer(url, { PGSSLMODE: 'require' })).rejects.toThrow(/does not support SSL.*sslmode/);
});
