import { execFileSync, execSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beside } from './processes.js';

export interface OtherCommit {
  /** The path of its command. */
  readonly main: string;
  remove(): void;
}

/** Builds another commit in a temporary directory. It uses this checkout's packages, so that nothing is downloaded. */
export function buildCommit(revision: string): OtherCommit {
  const root = beside('../..');
  const directory = mkdtempSync(join(tmpdir(), 'backfill-commit-'));
  const remove = () => rmSync(directory, { recursive: true, force: true });
  try {
    execFileSync('git', ['archive', '--output', join(directory, 'all.tar'), '--end-of-options', revision], {
      cwd: root,
    });
    execFileSync('tar', ['-xf', 'all.tar'], { cwd: directory });
    symlinkSync(join(root, 'node_modules'), join(directory, 'node_modules'), 'junction');
    execSync('npm run --silent build', { cwd: directory, stdio: 'inherit' });
  } catch {
    remove();
    throw new Error(`--against takes a commit of this repository that builds, and ${revision} is none.`);
  }
  return { main: join(directory, 'dist', 'cli', 'main.js'), remove };
}
