// Finds or starts the one Postgres server that all tests share.
import { execFileSync, spawnSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

async function inDocker() {
  if (spawnSync('docker', ['info'], { timeout: 10_000 }).status !== 0) return null;
  try {
    const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
    const container = await new PostgreSqlContainer('postgres:17-alpine').start();
    return { url: container.getConnectionUri(), stop: () => container.stop() };
  } catch (error) {
    console.warn(`Docker runs, but Postgres did not start in it: ${(error as Error).message}`);
    return null;
  }
}

function findBinaries() {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const places = [...(process.env.PATH ?? '').split(delimiter), ...versions.map((each) => join(debian, each, 'bin'))];
  const has = (place: string, name: string) =>
    existsSync(join(place, process.platform === 'win32' ? `${name}.exe` : name));
  return places.find((place) => ['initdb', 'pg_ctl', 'postgres'].every((name) => has(place, name)));
}

async function freePort() {
  const server = createServer();
  await new Promise<void>((done) => server.listen(0, '127.0.0.1', done));
  const { port } = server.address() as AddressInfo;
  await new Promise((done) => server.close(done));
  return port;
}

async function fromBinaries() {
  const binaries = findBinaries();
  if (!binaries) return null;
  const directory = mkdtempSync(join(tmpdir(), 'backfill-postgres-'));
  // Postgres refuses to run as root.
  const nobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : null;
  if (nobody) chownSync(directory, nobody.uid, nobody.gid);
  const run = (name: string, ...args: string[]) =>
    execFileSync(join(binaries, name), ['-D', 'data', ...args], { cwd: directory, stdio: 'ignore', ...nobody });
  const port = await freePort();
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off`;
  run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  run('pg_ctl', '-w', '-l', 'log', '-o', options, 'start');
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop() {
      run('pg_ctl', '-m', 'immediate', 'stop');
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

/** Without a server, `url` is null. */
export async function findPostgres() {
  const given = process.env.TEST_DATABASE_URL;
  const server = given ? { url: given, stop() {} } : ((await inDocker()) ?? (await fromBinaries()));
  if (!server) {
    const notice = 'No Postgres server for the tests: set TEST_DATABASE_URL, start Docker, or install Postgres.';
    if (process.env.CI) throw new Error(notice);
    console.warn(`\n${notice}\nThe tests that need one are SKIPPED. The rest run on the embedded database.\n`);
  }
  return { url: server?.url ?? null, stop: async () => void (await server?.stop()) };
}

export default async function setup(project: { provide(name: string, value: unknown): void }) {
  const { url, stop } = await findPostgres();
  project.provide('postgresUrl', url);
  return stop;
}
