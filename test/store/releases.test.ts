// What each release wrote opens whole. If this fails, mend the code: the fixtures are never written again.
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { extract } from 'tar';
import { describe, expect, onTestFinished, test } from 'vitest';
import { HOOK, QUERIES, startArchive } from '../../fixtures/stored/archive.mjs';
import { newLocation, onBothDatabases } from '../support/databases.js';
import { openInProcess, written } from '../support/library.js';

const releases = readdirSync('fixtures/stored').filter((name) => /^\d/.test(name));

test('the first release has fixtures', () => expect(releases).toContain('1.0.0'));

describe.each(releases)('written by %s', (release) => {
  const fixture = (name) => resolve('fixtures/stored', release, name);

  async function opensWhole(location, restore = false) {
    const archive = await startArchive({ changed: true });
    onTestFinished(archive.close);
    const dataset = await openInProcess(archive.config, location, { HTTP_PROXY: archive.url });
    if (restore) await dataset.restore(fixture('trades.dump'));

    const expected = JSON.parse(readFileSync(fixture('expected.json'), 'utf8'));
    expect(await dataset.sql(QUERIES.ledger)).toEqual(expected.ledger);
    const records = (await written((write) => dataset.export({ format: 'jsonl', write })))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(records.map(({ n, price }) => [n, price])).toEqual([
      [1, 1.25],
      [2, 2.25],
      [3, null],
      [5, 5.25],
      [6, 60],
      [9, 9.25],
      [8, 8.25],
    ]);

    // A row whose key or hash came out otherwise today would be new, or an amendment.
    const again = await dataset.run({ from: '2026-05', refetch: true });
    expect(again.complete).toBe(false);
    expect(again.records).toMatchObject({ new: 0, amended: 0, withdrawn: 0, unchanged: 7 });
    expect(again.gaps).toMatchObject([{ start: '2026-05-14T18:30:00.000Z', end: '2026-05-15T18:30:00.000Z' }]);
    expect(await dataset.sql(QUERIES.history)).toEqual(expected.history);

    // The notification that was waiting is sent. The gap is filled, which is no news: it belongs to the first load.
    archive.failing = false;
    const announced = [];
    const onRecord = ({ n }) => announced.push(n);
    const watched = await dataset.watch({ cycles: 1, notify: HOOK, onRecord });
    expect(watched).toMatchObject({ complete: true, waiting: 0 });
    expect(await dataset.sql('select n from backfill.trades where n = 4')).toHaveLength(1);
    expect(announced).toEqual([]);
    expect(archive.posted.map(({ records }) => records.map(({ n }) => n))).toEqual([[9]]);
  }

  test('the embedded database', async () => {
    const cwd = await newLocation('embedded');
    await extract({ file: fixture('database.tar.br'), cwd, brotli: true, strict: true, preserveOwner: false });
    await opensWhole(cwd);
  });

  onBothDatabases((kind) => test('the dump', async () => opensWhole(await newLocation(kind), true)));
});
