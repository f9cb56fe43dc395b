import fs from 'node:fs';
import { dirname, join } from 'node:path';

/** Windows cannot sync a directory, and some other file systems answer that they need not. */
export function syncDescriptor(descriptor: number): void {
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    const isUnsupported = ['EPERM', 'EINVAL', 'EBADF'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (!isUnsupported || !fs.fstatSync(descriptor).isDirectory()) throw error;
  }
}

/** Windows syncs only a file that is open for writing. */
export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, fs.statSync(path).isDirectory() ? 'r' : 'r+');
  try {
    syncDescriptor(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function syncTree(directory: string): void {
  for (const name of fs.readdirSync(directory, { recursive: true, encoding: 'utf8' })) syncPath(join(directory, name));
  syncPath(directory);
}

/** Makes a directory and its parents, so that they outlast a power cut. */
export function makeDirectory(directory: string): void {
  if (fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return;
  const parent = dirname(directory);
  if (parent !== directory) makeDirectory(parent);
  fs.mkdirSync(directory, { recursive: true });
  syncPath(parent);
}

/** Hides a directory from git, and leaves a `.gitignore` that the user wrote. A kill can leave an empty one. */
export function ignoreInGit(directory: string): void {
  const file = join(directory, '.gitignore');
  if (!fs.statSync(file, { throwIfNoEntry: false })?.size) fs.writeFileSync(file, '*\n');
}
