import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkTarget, exportInto } from '../../src/operations/export/into.js';
import { NOW } from '../support/config.js';
import { hasPostgres, newLocation, QUICKEST, queryServer, sharedDatabase } from '../support/databases.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

const database = sharedDatabase(QUICKEST);
const FIELDS = { id: 'number', day: 'date', amount: 'number' };

async function holding(records, config = {}) {
  const session = sessionOf(database(), newDataset(config));
  await storeRecords(session, records);
  return session;
}

const copy = async ({ dataset, emit }, into, more = {}) =>
  (await exportInto(database(), dataset, { into, ...more }, { now: NOW, emit })).copy;

describe('into a folder', () => {
  async function read(folder, columns) {
    const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
    onTestFinished(() => instance.closeSync());
    const query = `select ${columns} from read_parquet('${folder}/**/*.parquet') order by id`;
    return (await (await instance.connect()).runAndReadAll(query)).getRowsJson();
  }
  const newFolder = async () => join(await newLocation('embedded'), 'lake');

  test('only changed months are written, and a record that moves leaves its old month', async () => {
    const [first, second] = [
      { id: 1, day: '2020-01-15', amount: 1 },
      { id: 2, day: '2020-02-15', amount: 0.25 },
    ];
    const [session, folder] = [await holding([first, second, { id: 3, day: null }]), await newFolder()];
    expect(await copy(session, folder)).toMatchObject({ written: 3, removed: 0 });
    const january = () => statSync(join(folder, 'year=2020/month=01/data.parquet')).ino;
    const before = january();
    await storeRecords(session, [first, { ...second, day: '2021-03-01' }, { id: 3, day: null }]);
    expect(await copy(session, folder)).toMatchObject({ written: 1, removed: 1 });
    expect(january()).toBe(before);
    expect(await read(folder, 'id::int, year::int, month::int, amount::double, typeof(amount)')).toEqual([
      [1, 2020, 1, 1, 'DECIMAL(38,18)'],
      [2, 2021, 3, 0.25, 'DECIMAL(38,18)'],
      [3, 0, 0, null, 'DECIMAL(38,18)'],
    ]);
    writeFileSync(join(folder, 'year=2020/month=01/data.parquet'), 'damaged');
    expect(await copy(session, folder)).toMatchObject({ written: 1, removed: 0 });
  });

  test('a new field is a column of every file, under a name that no reader confuses', async () => {
    const old = numbered(120);
    const [session, folder] = [await holding(old), await newFolder()];
    await copy(session, folder);
    await storeRecords(session, [...old, { id: 121, day: '2020-05-01', Year: 1999, ID: 'x' }]);
    expect(await copy(session, folder)).toMatchObject({ written: 2 });
    const rows = await read(folder, 'year::int, Year_, ID_');
    expect([rows.length, ...rows.slice(-2)]).toEqual([121, [2020, null, null], [2020, '1999', 'x']]);
  });

  test('a number that does not fit its scale is refused before anything is written', async () => {
    const fields = { ...FIELDS, amount: { type: 'number', scale: 2 } };
    const session = await holding([{ id: 1, day: '2020-01-15', amount: 1.005 }], { fields });
    const folder = await newLocation('embedded');
    await expect(copy(session, folder)).rejects.toThrow(/amount has the value 1.005.*`scale` of 3 or more/);
    expect(readdirSync(folder)).toEqual([]);
  });

  test("another's folder, another dataset's and another selection's stay as they are", async () => {
    const [session, other, folder] = [await holding(numbered(1)), await holding(numbered(2)), await newFolder()];
    const mine = join(folder, '../mine');
    mkdirSync(mine);
    writeFileSync(join(mine, 'notes.txt'), 'mine');
    await expect(copy(session, mine)).rejects.toThrow('was not made by');
    expect([readdirSync(mine), readFileSync(join(mine, 'notes.txt'), 'utf8')]).toEqual([['notes.txt'], 'mine']);
    await copy(session, folder);
    await expect(copy(other, folder)).rejects.toThrow(`is a copy of the dataset ${session.dataset.name}`);
    await expect(copy(session, folder, { from: '2021' })).rejects.toThrow('was made with no --from');
    await expect(exportInto(null, session.dataset, { into: folder }, { now: NOW })).rejects.toThrow('has no records');
    expect(await read(folder, 'id::int')).toEqual([[1]]);
  });

  test.each(['postgres:/me:hunter2@db/x', 'mysql://me:hunter2@db/x', 'host=db password=hunter2'])(
    '%s is no folder, and is not quoted',
    (into) => expect(() => checkTarget({ into })).toThrow(/^(?!.*hunter2)--into takes a folder/),
  );
});

describe.skipIf(!hasPostgres)('into a table', () => {
  test("only changed rows are written, a new field adds a column, and another's table is refused", async () => {
    // A row is withdrawn only after an older one.
    const records = numbered(120).map((record) => (record.id === 3 ? { ...record, day: '2020-01-01' } : record));
    const [session, url] = [await holding(records), await newLocation('server')];
    const update = (from = session, table = 'Filings') => copy(from, url, { table });
    expect(await update()).toMatchObject({ written: 120, removed: 0 });
    await queryServer(url, 'create view mine as select day from filings; create table theirs as select 1 as id');
    const note = "it's \\ {fine}";
    await storeRecords(session, [{ ...records[1], amount: 0.125, xmin: note }, ...records.slice(2, -1)]);
    expect(await update()).toMatchObject({ written: 1, removed: 2 });
    expect(await update()).toMatchObject({ written: 0, removed: 0 });
    const first = 'select amount, xmin_, pg_typeof(day)::text as day, count(*) over ()::int from filings order by id';
    expect((await queryServer(url, first))[0]).toEqual({ amount: '0.125', xmin_: note, day: 'date', count: 118 });

    await queryServer(url, 'alter table filings drop amount');
    expect(await update()).toMatchObject({ written: 118 });
    const amount = { name: 'amount', type: 'number', scale: 2 };
    await expect(update({ ...session, dataset: { ...session.dataset, fields: [amount] } })).rejects.toThrow('0.125');
    expect((await queryServer(url, first))[0].amount).toBe('0.125');

    await expect(update(session, 'theirs')).rejects.toThrow('was not made by');
    await expect(update(session, 'mine')).rejects.toThrow('was not made by');
    await expect(update(session, 'a; drop table theirs')).rejects.toThrow('no name of a table');
    await expect(update(await holding(numbered(1)))).rejects.toThrow('is a copy of the dataset');
    expect(await queryServer(url, 'table theirs')).toEqual([{ id: 1 }]);
  });
});
