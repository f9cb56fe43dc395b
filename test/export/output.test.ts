import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { guardOutput } from '../../src/api/output-guard.js';
import { newDraftIn } from '../../src/operations/export/drafts.js';
import { exportRecords } from '../../src/operations/export/export.js';
import { formatOf } from '../../src/operations/export/format.js';
import { writeWhole } from '../../src/operations/export/output-file.js';
import { dump, newFile } from '../dump/support.js';
import { NOW } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

function directoryWith(files) {
  const directory = dirname(newFile());
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return (name = '') => join(directory, name);
}

const headerOf = (dataset) => `${JSON.stringify({ backfill_dump: 1, schema: 3, dataset, created_at: '' })}\n`;
const CONFIG = '# mine\ndataset: other\nsources:\n  - name: a\n';

describe('the guard', () => {
  function guard(name, dumpOf) {
    const at = directoryWith({
      'other.conf': CONFIG,
      'broken.conf': `\ufeff${CONFIG}key: [id\n`,
      'wide.conf': Buffer.from(`\ufeff${CONFIG}`, 'utf16le'),
      'other.json': '{"sources":[],"dataset":"other"}',
      'record.jsonl': '{"dataset":"a","sources":[],"_record_id":1}\n',
      'items.csv': 'dataset,sources\n"dataset: a",b\n',
      'items.bak': gzipSync(headerOf('items')),
      'unpacked.txt': headerOf('items'),
      'newer.bak': gzipSync('{"backfill_dump":2}\n'),
      'db/backfill-db/PG_VERSION': '17',
      'db2/backfill-db/PG_VERSION': '17',
      'db2/backfill-db/base/1': '',
    });
    symlinkSync('other.conf', at('soft.csv'));
    linkSync(at('other.conf'), at('hard.csv'));
    symlinkSync('db2/backfill-db/base', at('linked'));
    symlinkSync('db/backfill-db/new', at('dangling.csv'));
    return guardOutput({ path: at(name), place: name, location: at('db'), dumpOf });
  }

  test.each([
    ...['other.conf', 'broken.conf', 'wide.conf', 'other.json', 'soft.csv', 'hard.csv', 'backfill.json'].map((name) => [
      name,
      'items',
      /config/,
    ]),
    ...['db/backfill-db/PG_VERSION', 'db/backfill-db.lock', 'linked/1', 'dangling.csv'].map((name) => [
      name,
      'items',
      /database/,
    ]),
    ['items.bak', undefined, /dump of items/],
    ['items.bak', 'trades', /dump of items/],
    ['unpacked.txt', undefined, /dump of items/],
    ['newer.bak', undefined, /dump of an unknown/],
  ])('keeps %s from a dump of %s', (name, dumpOf, message) => expect(guard(name, dumpOf)).rejects.toThrow(message));

  test.each([['items.bak', 'items'], ['items.csv'], ['record.jsonl'], ['new.csv'], ['db/items.csv']])(
    'lets %s be written',
    (name, dumpOf) => expect(guard(name, dumpOf)).resolves.toBeUndefined(),
  );
});

test('the name decides the format, and a name that promises another is refused', () => {
  const formats = ['a.JSON', 'a.ndjson', 'a.pq', 'a.txt', 'a.constructor', 'a'].map((out) => formatOf({ out }));
  expect(formats).toEqual(['json', 'jsonl', 'parquet', 'csv', 'csv', 'csv']);
  expect(formatOf({ out: 'a.csv.part', format: 'jsonl' })).toBe('jsonl');
  for (const out of ['a.duckdb', 'a.XLS', 'a.sqlite', 'a.csv.gz', 'a.tsv']) {
    expect(() => formatOf({ out, format: 'csv' })).toThrow('export writes no');
  }
  expect(() => formatOf({ out: 'a.csv', format: 'parquet' })).toThrow('contradict');
});

test('a write removes the drafts of killed processes, and no others', async () => {
  const at = directoryWith({});
  const live = basename(newDraftIn(at()));
  const dead = live.replace(`-${process.pid}-`, `-${spawnSync('true').pid}-`);
  const [foreign, old] = [dead.replace(/-\w{8}-/, '-00000000-'), '.backfill-0123456789ab.tmp'];
  for (const name of [live, dead, foreign, old, 'mine.tmp']) writeFileSync(at(name), '');
  for (const name of [old, 'mine.tmp']) utimesSync(at(name), 0, 0);
  await writeWhole(at('a.csv'), (write) => write('new'));
  expect(readdirSync(at()).sort()).toEqual([live, foreign, 'a.csv', 'mine.tmp'].sort());
});

test('a write goes through a link, and keeps the permissions', async () => {
  const at = directoryWith({});
  symlinkSync('a.csv', at('latest.csv'));
  await writeWhole(at('latest.csv'), (write) => write('first'));
  chmodSync(at('a.csv'), 0o660);
  await writeWhole(at('latest.csv'), (write) => write('second'));
  expect([readFileSync(at('a.csv'), 'utf8'), statSync(at('a.csv')).mode & 0o777]).toEqual(['second', 0o660]);
});

describe('outputs of a dataset', () => {
  const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
  const exportTo = (out, dataset, options = {}, from = database()) =>
    exportRecords(from, dataset, { out, ...options }, { now: NOW, stdout: null, emit() {} });
  async function stored(count) {
    const session = sessionOf(database(), newDataset());
    await storeRecords(session, numbered(count));
    return session.dataset;
  }

  test('a .json file is one array', async () => {
    const [at, dataset] = [directoryWith({}), await stored(2500)];
    await exportTo(at('a.json'), dataset);
    expect(new Set(JSON.parse(readFileSync(at('a.json'), 'utf8')).map(({ id }) => id)).size).toBe(2500);
    await exportTo(at('a.json'), dataset, { to: '1990' });
    expect(readFileSync(at('a.json'), 'utf8')).toBe('[]\n');
  });

  test.each(['a.csv', 'a.json', 'a.parquet'])('no records replace no good %s', async (name) => {
    const [at, empty] = [directoryWith({ [name]: 'good' }), await stored(0)];
    for (const [dataset, from] of [
      [newDataset(), null],
      [newDataset(), database()],
      [empty, database()],
    ]) {
      await expect(exportTo(at(name), dataset, {}, from)).rejects.toThrow('stays as it is');
    }
    expect([readdirSync(at()), readFileSync(at(name), 'utf8')]).toEqual([[name], 'good']);
    for (const _ of [1, 2]) expect(await exportTo(at(`new-${name}`), empty)).toBe(0);
  });

  test('a dump is private, and one without records replaces none that has some', async () => {
    const [file, full, empty] = [directoryWith({ 'a.dump': '' })('a.dump'), await stored(1), await stored(0)];
    for (const { name } of [empty, empty, full]) await dump(database(), name, file);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const good = readFileSync(file);
    await expect(dump(database(), empty.name, file)).rejects.toThrow('stays as it is');
    expect(readFileSync(file)).toEqual(good);
  });

  test.skipIf(!existsSync('/dev/full'))('a full disk is named', async () => {
    const dataset = await stored(5000);
    await expect(dump(database(), dataset.name, '/dev/full')).rejects.toThrow('no space is left on the disk');
    await expect(exportTo('/dev/full', dataset)).rejects.toThrow('no space is left on the disk');
  });
});
