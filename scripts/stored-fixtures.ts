// After a build: writes fixtures/stored/<version>/, an embedded database and a dump that every later version must open.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { create } from 'tar';
import { HOOK, QUERIES, startArchive } from '../fixtures/stored/archive.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const target = join(root, 'fixtures', 'stored', version);
if (existsSync(target)) {
  console.error(`${target} exists. The fixtures of a release are never written again.`);
  process.exit(2);
}

const cwd = mkdtempSync(join(tmpdir(), 'backfill-fixtures-'));
const archive = await startArchive({ changed: false });

async function backfill(hour: string, expected: number, ...words: string[]) {
  const env = { BACKFILL_NOW: `2026-06-15T${hour}:00:00Z`, HTTP_PROXY: archive.url };
  const child = spawn(process.execPath, [join(root, 'dist', 'cli', 'main.js'), ...words], { cwd, env });
  const [[code], stdout, stderr] = await Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
  if (code !== expected) throw new Error(`backfill ${words.join(' ')} gave exit ${code}:\n${stdout}${stderr}`);
  return stdout;
}

try {
  writeFileSync(join(cwd, 'backfill.json'), JSON.stringify(archive.config));
  await backfill('08', 3, '--from', '2026-05');
  archive.changed = true;
  await backfill('09', 3, 'watch', '--cycles', '1', '--notify', HOOK);
  // The record that went was the only one of its day, so it would be held for a week.
  await backfill('10', 3, '--allow-withdrawals');
  const out = join(cwd, 'out');
  mkdirSync(out);
  await backfill('11', 0, 'dump', join(out, 'trades.dump'));
  const expected: Record<string, unknown[]> = {};
  for (const [name, query] of Object.entries(QUERIES)) {
    expected[name] = JSON.parse(await backfill('11', 0, 'sql', query, '--json'));
  }
  const list = (rows: unknown[]) => `[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]`;
  const members = Object.entries(expected).map(([name, rows]) => `"${name}": ${list(rows)}`);
  writeFileSync(join(out, 'expected.json'), `{${members.join(', ')}}\n`);
  const file = join(out, 'database.tar.br');
  await create({ file, cwd: join(cwd, '.backfill'), brotli: true, portable: true }, ['backfill-db']);
  cpSync(out, target, { recursive: true });
  console.log(`Wrote ${target}`);
} finally {
  archive.close();
  rmSync(cwd, { recursive: true, force: true });
}
