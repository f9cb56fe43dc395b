// A PgBouncer, and a Postgres with TLS, on loopback.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';

const DEBIAN = '/usr/lib/postgresql';
const PLACES = [
  ...(process.env.PATH ?? '').split(delimiter),
  '/usr/sbin',
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
];
const find = (program) => PLACES.map((place) => join(place, program)).find(existsSync);

export const hasPgbouncer = Boolean(find('pgbouncer'));
export const canServeTls = Boolean(find('initdb') && find('postgres')) && !spawnSync('openssl', ['version']).error;

/** Neither server runs as root. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : null;

function ownDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-server-'));
  if (USER) chownSync(directory, USER.uid, USER.gid);
  return directory;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}

/** Resolves once the program has logged `ready`, with a function that stops it and removes its directory. */
async function start(program, args, directory, ready) {
  const child = spawn(find(program), args, { cwd: directory, stdio: ['ignore', 'ignore', 'pipe'], ...USER });
  const exited = once(child, 'exit');
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      log += text;
      if (log.includes(ready)) resolve(null);
    });
    exited.then(() => reject(new Error(`${program} did not start: ${log}`)), reject);
  });
  return async () => {
    child.kill('SIGQUIT');
    await exited;
    rmSync(directory, { recursive: true, force: true });
  };
}

/** The URL of the same database through a PgBouncer, which stops after the test. */
export async function behindPooler(location, mode, size) {
  const url = new URL(location);
  const [directory, port] = [ownDirectory(), await freePort()];
  const password = url.password ? `password=${decodeURIComponent(url.password)}` : '';
  const lines = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port || 5432} user=${url.username} ${password}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    `pool_mode = ${mode}`,
    `default_pool_size = ${size}`,
    // Each transaction gets the session that has waited longest, so seldom the one it had before.
    'server_round_robin = 1',
  ];
  writeFileSync(join(directory, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  onTestFinished(await start('pgbouncer', ['pgbouncer.ini'], directory, 'process up'));
  return Object.assign(url, { host: `127.0.0.1:${port}` }).href;
}

/** `server.crt` names only localhost, `client.crt` the role `certified`, and `other.crt` signs nothing. */
export async function startTlsServer(rules) {
  const [directory, port] = [ownDirectory(), await freePort()];
  const run = (program, words) => execFileSync(program, words.split(' '), { cwd: directory, stdio: 'pipe', ...USER });
  for (const [file, name] of Object.entries({ server: 'localhost', client: 'certified', other: 'other' })) {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${file}.key`;
    run('openssl', `req -x509 ${key} -out ${file}.crt -subj /CN=${name}`);
    chmodSync(join(directory, `${file}.key`), 0o600);
  }
  run(find('initdb'), '-D data -U postgres -A trust -E UTF8 --no-locale --no-sync');
  writeFileSync(join(directory, 'data', 'pg_hba.conf'), `${rules.join('\n')}\n`);
  const settings = [
    `port=${port}`,
    'listen_addresses=127.0.0.1',
    `unix_socket_directories=${directory}`,
    'fsync=off',
    'ssl=on',
    'ssl_cert_file=../server.crt',
    'ssl_key_file=../server.key',
    'ssl_ca_file=../client.crt',
  ];
  const args = ['-D', 'data', ...settings.flatMap((setting) => ['-c', setting])];
  return { directory, port, stop: await start('postgres', args, directory, 'ready to accept connections') };
}
