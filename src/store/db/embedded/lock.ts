import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// Node has no `flock`. Each lock here is something else that the kernel frees when its holder dies,
// so there is no heartbeat to miss and no process id to mistake.

export type Release = () => Promise<void>;

const LOCK_NAME = 'backfill-db.lock';
const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? '';

/** macOS, the BSDs and Windows lock a file as they open it, given a flag that Node passes on but does not name. */
async function lockByOpening(directory: string): Promise<Release | null> {
  const exclusive = process.platform === 'win32' ? 0x10000000 : 0x20 | constants.O_NONBLOCK;
  try {
    const file = await open(join(directory, LOCK_NAME), constants.O_CREAT | constants.O_RDWR | exclusive);
    return () => file.close();
  } catch (error) {
    if (['EAGAIN', 'EBUSY'].includes(codeOf(error))) return null;
    throw error;
  }
}

const listen = (path: string) =>
  new Promise<Server>((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on('error', reject).listen({ path, exclusive: true }, () => resolve(server));
  });

const stop = (server: Server) => new Promise<void>((resolve) => server.close(() => resolve()));

const isListening = (path: string) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', (error) => resolve(!['ECONNREFUSED', 'ENOENT'].includes(codeOf(error))));
  });

/**
 * Holds between containers that share the directory. Each process puts up a socket and then looks for others,
 * so of any two, at least one sees the other and steps back.
 */
export async function lockBySocketFile(directory: string): Promise<Release | null> {
  const sockets = join(directory, `${LOCK_NAME}s`);
  await mkdir(sockets, { recursive: true });
  const handle = await open(sockets, 'r');
  // A socket's path is limited to 108 bytes.
  const short = (name: string) => `/proc/self/fd/${handle.fd}/${name}`;
  const own = `${randomUUID()}.socket`;
  // Some file systems have no sockets. There the abstract one stands alone.
  const server = await listen(short(`${own}.new`)).catch(() => null);
  if (!server) return () => handle.close();
  const release = async () => {
    await rm(short(own), { force: true });
    await stop(server);
    await handle.close();
  };
  // It gets its name only once it listens, or another process could take it for a dead one's.
  await rename(short(`${own}.new`), short(own));
  for (const name of await readdir(sockets)) {
    if (name === own || !name.endsWith('.socket')) continue;
    if (await isListening(short(name))) return release().then(() => null);
    await rm(short(name), { force: true });
  }
  return release;
}

/** An abstract socket has one holder in a network namespace, and leaves no file behind. */
async function lockOnLinux(directory: string): Promise<Release | null> {
  const { dev, ino } = await stat(directory, { bigint: true });
  // Versions of Node differ in how they pad a shorter name.
  const server = await listen(`\0backfill-${dev}-${ino}-`.padEnd(108, '_')).catch((error: unknown) => {
    if (codeOf(error) === 'EADDRINUSE') return null;
    throw error;
  });
  if (!server) return null;
  let release: Release | null = null;
  try {
    release = await lockBySocketFile(directory);
  } finally {
    if (!release) await stop(server);
  }
  const releaseFile = release;
  return releaseFile && (() => releaseFile().finally(() => stop(server)));
}

/** Null if another process still holds the directory after `wait` milliseconds. */
export async function lockDirectory(directory: string, wait: number): Promise<Release | null> {
  const tryLock = process.platform === 'linux' ? lockOnLinux : lockByOpening;
  const deadline = performance.now() + wait;
  for (;;) {
    const release = await tryLock(directory);
    if (release || performance.now() >= deadline) return release;
    await sleep(50 + Math.random() * 100);
  }
}
