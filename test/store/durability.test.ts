import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openDatabase } from '../../src/store/db/database.js';
import { makeDirectory } from '../../src/store/db/embedded/files.js';
import { createPglite, openPglite } from '../../src/store/db/embedded/pglite.js';
import { newLocation } from '../support/databases.js';

/** Keeps each file, and each directory's names, as they were when last synced: all that a power cut is sure to leave. */
function watchDisk() {
  const synced = new Map();
  const idOf = (path) => {
    const { ino, birthtimeNs } = fs.statSync(path, { bigint: true });
    return `${ino} ${birthtimeNs}`;
  };
  const spy = vi.spyOn(fs, 'fsyncSync').mockImplementation((descriptor) => {
    const path = `/proc/self/fd/${descriptor}`;
    const names = () => fs.readdirSync(path).map((name) => [name, idOf(`${path}/${name}`)]);
    synced.set(idOf(path), fs.statSync(path).isDirectory() ? names() : fs.readFileSync(path));
    if (fs.statSync(path).isDirectory()) return;
    // Postgres counts on a new file keeping its name once the file is synced.
    const file = fs.readlinkSync(path);
    const others = (synced.get(idOf(dirname(file))) ?? []).filter(([name]) => name !== basename(file));
    synced.set(idOf(dirname(file)), [...others, [basename(file), idOf(path)]]);
  });
  onTestFinished(() => spy.mockRestore());
  const restore = (id, to) => {
    const content = synced.get(id) ?? '';
    if (!Array.isArray(content)) return fs.writeFileSync(to, content);
    fs.mkdirSync(to, { recursive: true });
    for (const [name, child] of content) if (name !== 'postmaster.pid') restore(child, join(to, name));
  };
  return async function cutPower(directory) {
    const left = await newLocation('embedded');
    restore(idOf(directory), left);
    return left;
  };
}

test.runIf(process.platform === 'linux')(
  'creation, commits, checkpoints and recovery outlast a power cut',
  async () => {
    const cutPower = watchDisk();
    const open = async (data) => {
      const pglite = await openPglite(data);
      onTestFinished(() => pglite.close());
      return pglite;
    };
    const count = async (pglite) => (await pglite.query('select count(*)::int as n from kept')).rows[0].n;

    const first = await newLocation('embedded');
    makeDirectory(join(first, 'new', 'place'));
    await createPglite(join(first, 'new', 'place', 'data'));
    const created = await open(join(first, 'new', 'place', 'data'));
    await created.exec('create table kept as select generate_series(1, 1000) as n');
    await created.exec('checkpoint');
    await created.exec('insert into kept select generate_series(1, 500)');

    const second = join(await cutPower(first), 'new', 'place', 'data');
    const recovered = await open(second);
    expect(await count(recovered)).toBe(1500);
    await recovered.exec('insert into kept values (0)');
    expect(await count(await open(await cutPower(second)))).toBe(1501);
  },
);

test.skipIf(spawnSync('git', ['--version']).error)(
  "git takes the user's files, and none of the database's",
  async () => {
    const directory = await newLocation('embedded');
    const git = (...words) =>
      spawnSync('git', words, { cwd: directory, encoding: 'utf8', env: { PATH: process.env.PATH } }).stdout;
    const untracked = () =>
      git('ls-files', '--others', '--exclude-standard')
        .split('\n')
        .filter((name) => name && !name.endsWith('.lock'));
    git('init');
    fs.writeFileSync(join(directory, 'notes.txt'), 'mine');
    await (await openDatabase(directory)).close();
    expect(untracked()).toEqual(['notes.txt']);
    // As release 1.0.0 left it.
    fs.rmSync(join(directory, 'backfill-db', '.gitignore'));
    await (await openDatabase(directory)).close();
    expect(untracked()).toEqual(['notes.txt']);
  },
);
