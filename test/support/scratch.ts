// A directory that lasts for one run of the tests.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function setup(project) {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-tests-'));
  project.provide('scratch', directory);
  return () => rmSync(directory, { recursive: true, force: true });
}
