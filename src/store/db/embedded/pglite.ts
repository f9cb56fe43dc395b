// Creates and opens PGlite so that a commit is on the disk when it returns. By itself, PGlite never syncs.

import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { packageFile } from '../../../core/package-file.js';
import { ignoreInGit, syncDescriptor, syncPath, syncTree } from './files.js';

/** Made by the build. It saves the seconds that initdb takes. */
const EMPTY_DATABASE = fileURLToPath(packageFile('dist/empty-database.tgz'));

/** `-F` turns syncing off. The log's usual method, `fdatasync`, does nothing under Emscripten. */
const START_PARAMS = [...PGlite.defaultStartParams.filter((each) => each !== '-F'), '-c', 'wal_sync_method=fsync'];

/** The internals of Emscripten's file system for Node that the hook needs. */
interface Internals {
  readonly stream_ops: { fsync?: (stream: { nfd: number }) => number };
  /** Turns an error of Node into an errno. */
  tryFSOperation(operation: () => void): void;
}

/** Emscripten passes `fsync` on to a file system that has one, and its own for Node has none. */
class SyncingFS extends NodeFS {
  override async init(...given: Parameters<NodeFS['init']>) {
    const { emscriptenOpts } = await super.init(...given);
    const addFsync = ({ NODEFS }: { NODEFS: unknown }) => {
      const internals = NODEFS as Internals;
      internals.stream_ops.fsync = ({ nfd }) => {
        internals.tryFSOperation(() => syncDescriptor(nfd));
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}

/** The database gets its name once all of it is on the disk, so no kill or power cut leaves half of one. */
export async function createPglite(directory: string): Promise<void> {
  const draft = `${directory}.new`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  ignoreInGit(draft);
  if (existsSync(EMPTY_DATABASE)) {
    // Loading tar takes about 30 ms, and only a new database needs it.
    const { extract } = await import('tar');
    extract({ file: EMPTY_DATABASE, cwd: draft, sync: true, strict: true, preserveOwner: false, noMtime: true });
  } else await (await PGlite.create(draft)).close();
  syncTree(draft);
  await rename(draft, directory);
  syncPath(dirname(directory));
}

export const openPglite = (directory: string): Promise<PGlite> =>
  PGlite.create({ fs: new SyncingFS(directory), startParams: START_PARAMS });
