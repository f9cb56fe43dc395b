import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { backfill, phrase } from '../../../core/command-line.js';
import { CannotRunError, messageOf } from '../../../core/errors.js';
import { type Backend, createPool, SESSION_SETTINGS } from '../backend.js';
import { dataIn, holdsPostgresFiles } from './directory.js';
import { ignoreInGit, makeDirectory } from './files.js';
import { describeHolder, noteHolder } from './holder.js';
import { lockDirectory } from './lock.js';
import { ThreadSocket } from './socket.js';
import { startThread } from './thread.js';

/** The Postgres inside the pinned PGlite. Another major version's files cannot be read. */
const POSTGRES_VERSION = '19';

async function checkFormat(data: string): Promise<void> {
  if (!holdsPostgresFiles(data) || !existsSync(join(data, 'global', 'pg_control'))) {
    throw new CannotRunError(`${data} is not a database, or is damaged. Move it away, or choose another --database.`);
  }
  const found = (await readFile(join(data, 'PG_VERSION'), 'utf8')).trim();
  if (found === POSTGRES_VERSION) return;
  throw new CannotRunError(
    phrase`${data} is in the format of Postgres ${found}, and this version of backfill reads ${POSTGRES_VERSION}. Run ${backfill('dump')} with the version that wrote it, then \`backfill restore\` into a new directory.`,
  );
}

async function start(directory: string, lockWait: number): Promise<Backend> {
  if (holdsPostgresFiles(directory)) {
    throw new CannotRunError(
      `${directory} holds the files of a Postgres. Give --database a server's URL, or the directory around it.`,
    );
  }
  makeDirectory(directory);
  const release = await lockDirectory(directory, lockWait);
  if (!release) {
    throw new CannotRunError(
      `The database in ${directory} is in use by ${await describeHolder(directory)}. Wait for that to end, or use a Postgres server to run several at once.`,
    );
  }
  const unlock = await noteHolder(directory, release);
  const thread = startThread();
  const letGo = () => thread.stop().finally(unlock);
  try {
    const data = dataIn(directory);
    const create = !existsSync(data);
    if (!create) await checkFormat(data);
    if (!create) ignoreInGit(data);
    // A directory that the user chose may hold files of theirs. The usual one is hidden whole, with its lock.
    if (basename(directory) === '.backfill') ignoreInGit(directory);
    // A kill can leave it empty, and Postgres then never starts again. The directory's lock does its job.
    await rm(join(data, 'postmaster.pid'), { force: true });
    await thread.send({ type: 'open', directory: data, create });
  } catch (error) {
    await letGo();
    throw error;
  }
  const stream = () => new ThreadSocket(thread);
  const pool = createPool({
    stream,
    max: 1,
    idleTimeoutMillis: 0,
    ssl: false,
    sslnegotiation: 'postgres',
    user: 'postgres',
    onConnect: (client) => client.query(SESSION_SETTINGS),
  });
  return {
    kind: 'embedded',
    label: directory,
    pool,
    async copy(_client, target, chunks) {
      await thread.send({ type: 'copy', target, bytes: Buffer.concat([...chunks]) });
    },
    unreachable: (cause) =>
      new CannotRunError(`The database in ${directory} failed: ${messageOf(cause)}. What was committed stays.`),
    async close() {
      await pool.end();
      // Where it cannot shut down, the next open recovers from the write-ahead log.
      await thread.send({ type: 'close' }).catch(() => {});
      await letGo();
    },
  };
}

export async function openEmbedded(location: string, lockWait: number): Promise<Backend> {
  const directory = resolve(location);
  return start(directory, lockWait).catch((error: unknown) => {
    if (error instanceof CannotRunError) throw error;
    throw new CannotRunError(
      `Cannot open the database in ${directory}: ${messageOf(error)}. It must be a directory that can be written, on a disk with room.`,
    );
  });
}
