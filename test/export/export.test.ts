import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test } from 'vitest';
import { exportRecords } from '../../src/operations/export/export.js';
import { writeWhole } from '../../src/operations/export/output-file.js';
import { writeParquet } from '../../src/operations/export/parquet.js';
import { readRecords } from '../../src/operations/export/read-records.js';
import { openDatabase } from '../../src/store/db/database.js';
import { NOW } from '../support/config.js';
import { newLocation, onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'backfill-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

async function duckdb() {
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  onTestFinished(() => instance.closeSync());
  await connection.run("set timezone = 'UTC'");
  return async (query) => (await connection.runAndReadAll(query)).getRowObjectsJson();
}

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  async function holding(records, config = {}, source = {}) {
    const session = sessionOf(database(), newDataset(config, source));
    if (records) await storeRecords(session, records);
    const text = async (options = {}, dataset = session.dataset) => {
      let written = '';
      const stdout = async (chunk) => {
        written += chunk;
      };
      await exportRecords(database(), dataset, options, { now: NOW, stdout, emit: session.emit });
      return written;
    };
    const lines = async (options = {}, dataset = session.dataset) =>
      (await text({ format: 'jsonl', ...options }, dataset))
        .split('\n')
        .flatMap((line) => (line ? JSON.parse(line) : []));
    return { session, text, lines };
  }

  test('typed fields are canonical, others as they came, and no number is rounded', async () => {
    const { text } = await holding(
      [
        '{"id":9007199254740993,"day":"15-Jan-2020","amount":"1,200.50","at":"2020-01-15 15:00","ok":"Y","views":"07",' +
          '"note":"  as  is ","deep":{"n":[0.12345678901234567891]},"due":"soon","_source":"theirs","_source_":2}',
      ],
      { timezone: 'Asia/Kolkata', fields: { at: 'timestamp', ok: 'boolean', due: 'date', views: { volatile: true } } },
    );
    expect((await text({ format: 'jsonl' })).replace(/"_record_id":\d+/, 'ID').replace(/2026-.*Z/, 'T')).toBe(
      '{"id":9007199254740993,"day":"2020-01-15","amount":1200.5,"at":"2020-01-15T09:30:00.000Z","ok":true,"due":null,' +
        '"views":"07","note":"  as  is ","deep":{"n":[0.12345678901234567891]},"_source_":"theirs","_source__":2,' +
        'ID,"_source":"archive","_first_seen":"T","_unreadable":{"due":"soon"}}\n',
    );
  });

  test('a typed text is spelled as JSON.stringify spells it, and a typed JSON value is no string', async () => {
    const note = `a${String.fromCharCode(...Array.from({ length: 160 }, (_, code) => code + 1))}\u2028😀],"z`;
    const fields = { note: 'text', word: 'text', deep: 'json' };
    const records = [{ id: 1, day: '2020-01-15', note, word: 'NULL,', deep: { a: ['"\\', null] } }];
    const { text, session } = await holding(records, { fields });
    const { rows } = await database().pool.query(`select note from backfill.${session.dataset.name}`);
    expect(rows[0].note).toContain('\u0001');
    expect(await text({ format: 'jsonl' })).toContain(
      `"amount":null,"note":${JSON.stringify(rows[0].note)},"word":"NULL,","deep":${JSON.stringify(records[0].deep)},`,
    );
  });

  test('every format has `_unreadable` if a selected record needs it, and only then', async () => {
    const { text, lines, session } = await holding([...numbered(2), { id: 3, day: '2020-02-01', amount: '<0.005' }]);
    const expected = [null, null, { amount: '<0.005' }];
    expect((await lines()).map((record) => record._unreadable)).toEqual(expected);
    expect(parse(await text(), { columns: true }).map((row) => row._unreadable)).toEqual([
      '',
      '',
      '{"amount":"<0.005"}',
    ]);
    const read = [];
    for await (const record of readRecords(database(), session.dataset, {}, NOW)) read.push(record._unreadable);
    expect(read).toEqual(expected);
    const out = join(scratch(), 'items.parquet');
    await text({ out });
    const rows = await (await duckdb())(`select _unreadable from '${out}' order by id`);
    expect(rows.map((row) => JSON.parse(row._unreadable))).toEqual(expected);
    expect(await text({ to: '2020-01' })).not.toContain('_unreadable');
  });

  test("records come by time, and a range is cut in the dataset's zone", async () => {
    const days = ['2020-03-01T00:00:00+05:30', 'never', '2020-02-29T23:59:59+05:30', '2020-03-31T23:59:59+05:30'];
    const { lines } = await holding(
      days.map((day, id) => ({ id, day })),
      { timezone: 'Asia/Kolkata', fields: { day: 'timestamp' } },
    );
    expect((await lines()).map(({ id }) => id)).toEqual([2, 0, 3, 1]);
    expect((await lines({ from: '2020-03', to: '2020-03' })).map(({ id }) => id)).toEqual([0, 3, 1]);
  });

  test("a range looks at the dataset's time, whichever zone the source has", async () => {
    const { lines } = await holding([{ id: 1, day: '2020-03-01' }], {}, { timezone: 'Asia/Tokyo' });
    expect(await lines({ from: '2020-03-01' })).toHaveLength(1);
    expect(await lines({ to: '2020-02-29' })).toEqual([]);
  });

  test('CSV has a column for a field of the last record, and escapes formulas but not numbers', async () => {
    const last = {
      id: 0,
      day: '2020-12-31',
      amount: -5,
      '=late': ' =1+1',
      signed: '-5',
      dash: '-',
      cr: 'a\rb',
      sum: '-1+1',
    };
    const { text } = await holding([...numbered(300), last]);
    const rows = parse(await text(), { columns: true });
    expect(rows).toHaveLength(301);
    expect(rows[0]).toMatchObject({ id: '1', "'=late": '' });
    expect(rows.at(-1)).toMatchObject({ amount: '-5', "'=late": "' =1+1", signed: '-5', dash: '-', sum: "'-1+1" });
    expect(await text()).toContain('"a\rb"');
  });

  test('a file is the same as stdout, also where its last record brings a column', async () => {
    const { session, text } = await holding([...numbered(11_000), { id: 0, day: '2020-02-01', late: 'x' }]);
    const out = join(scratch(), 'all.csv');
    const context = { now: NOW, stdout: null, emit: session.emit };
    expect(await exportRecords(database(), session.dataset, { out }, context)).toBe(11_001);
    expect(readFileSync(out, 'utf8')).toMatch(/^id,day,amount,late,/);
    expect(readFileSync(out, 'utf8') === (await text())).toBe(true);
  });

  test('history, the past and the changes', async () => {
    const [one, amended, gone] = numbered(3);
    // A row is withdrawn only after an older one.
    const kept = { ...one, day: '2020-01-14' };
    const { session, lines } = await holding([kept, amended, gone]);
    const [{ _first_seen: first }] = await lines();
    await storeRecords(session, [kept, { ...amended, amount: 99 }]);
    const history = await lines({ history: true });
    expect(history.filter(({ id }) => id === 2).map((row) => [row.amount, row._valid_to === null])).toEqual([
      [1, false],
      [99, true],
    ]);
    expect(new Set(history.map((row) => row._record_id)).size).toBe(3);
    expect((await lines({ asOf: first })).map(({ amount }) => amount).sort()).toEqual([0, 1, 2]);
    expect(await lines({ asOf: '2026-06-15' })).toEqual(await lines());
    const changes = await lines({ changesSince: first });
    expect(changes.map((row) => `${row.id} ${row._change}`).sort()).toEqual(['2 amended', '3 withdrawn']);
    expect(await lines({ changesSince: changes.at(-1)._changed_at })).toEqual([]);
    expect((await lines({ changesSince: '2026-06-15' })).length).toBe(5);
    await expect(lines({ history: true, asOf: first })).rejects.toThrow('--history and --as-of cannot be combined');
  });

  test('partitions and detail fields', async () => {
    const url_template = 'http://127.0.0.1:9/{team}?from={from}&to={to}';
    const { session, lines } = await holding(null, {}, { url_template, partitions: { team: ['b', 'a'] } });
    for (const partition of [0, 1]) await storeRecords(session, numbered(1), { partition, detail: { body: 'text' } });
    expect(await lines()).toMatchObject([{ team: 'b', body: 'text', _partitions: ['a', 'b'] }]);
  });

  test('columns keep their names while a rekey is due', async () => {
    const { session, lines } = await holding([{ id: 1, day: '2020-01-15', amount: '7.0', size: '3' }]);
    const changed = { ...session.dataset, fields: [{ name: 'size', type: 'number' }, ...session.dataset.fields] };
    expect(await lines({}, changed)).toMatchObject([{ id: 1, day: '2020-01-15', amount: 7, size: '3' }]);
    expect(session.events).toMatchObject([{ code: 'rekey_pending' }]);
  });

  test('no records give no output, and an empty selection a header', async () => {
    expect(await (await holding(null)).text()).toBe('');
    expect(await (await holding([])).text()).toBe('');
    const { text } = await holding(numbered(1));
    expect(await text({ from: '2021' })).toBe('id,day,amount,_record_id,_source,_first_seen\n');
  });

  test('DuckDB reads the Parquet file with its types and every digit', async () => {
    const { text } = await holding(
      [
        '{"id":9007199254740993,"day":"1969-12-31","amount":-0.05,"at":"2020-01-15T09:30:00.123456Z","ok":true,' +
          '"wide":-12345678901234567890.123456789,"vast":1e40,"mixed":1,"deep":{"a":[1]},"name":"é"}',
        '{"id":2,"day":"2020-01-15","amount":1200,"mixed":"x"}',
      ],
      { fields: { at: 'timestamp', ok: 'boolean' } },
    );
    const out = join(scratch(), 'items.PARQUET');
    await text({ out });
    const query = await duckdb();
    const types = Object.fromEntries((await query(`describe '${out}'`)).map((c) => [c.column_name, c.column_type]));
    expect(types).toMatchObject({
      id: 'BIGINT',
      day: 'DATE',
      amount: 'DECIMAL(18,2)',
      at: 'TIMESTAMP WITH TIME ZONE',
      ok: 'BOOLEAN',
      wide: 'DECIMAL(38,9)',
      vast: 'VARCHAR',
    });
    const rows = await query(`select columns(*)::text from '${out}'`);
    expect(rows).toMatchObject([
      {
        id: '9007199254740993',
        day: '1969-12-31',
        amount: '-0.05',
        at: '2020-01-15 09:30:00.123456+00',
        wide: '-12345678901234567890.123456789',
        mixed: '1',
        deep: '{"a":[1]}',
        name: 'é',
      },
      { id: '2', amount: '1200.00', ok: null, mixed: 'x', name: null },
    ]);
  });

  test('the incremental load of the docs rebuilds the current records in DuckDB', async () => {
    const [, statements] = /```sql\n(create table if not exists trade_changes[^`]+)```/.exec(
      readFileSync(new URL('../../docs/export.md', import.meta.url), 'utf8'),
    );
    const { session, text } = await holding(null, { fields: { symbol: 'text' } });
    const [out, query] = [join(scratch(), 'changes.parquet'), await duckdb()];
    const [a, b, c] = numbered(3).map((record) => ({
      ...record,
      symbol: `S${record.id}`,
      day: record.id === 1 ? '2020-01-14' : record.day,
    }));
    let since = '1970';
    for (const records of [[], [a, b], [{ ...a, amount: 2.5 }, c], [a, b, c], [a, b, c]]) {
      await storeRecords(session, records);
      await text({ out, changesSince: since });
      [{ since }] = await query(statements.replace('changes.parquet', out));
      expect(await query('select symbol, amount::double as amount from trades order by 1')).toEqual(
        records.map(({ symbol, amount }) => ({ symbol, amount })),
      );
    }
    expect(await query('select count(*)::int as changes from trade_changes')).toEqual([{ changes: 7 }]);
  });

  test('an iterator keeps its snapshot while the database is written, and can be left early', async () => {
    const { session } = await holding(['{"id":9007199254740993,"day":"2020-01-01","amount":0.1}', ...numbered(600)]);
    const seen = [];
    for await (const record of readRecords(database(), session.dataset, {}, NOW)) {
      if (seen.push(record) === 1) await storeRecords(session, numbered(700));
    }
    expect(seen).toHaveLength(601);
    expect(seen[0]).toMatchObject({ id: '9007199254740993', amount: 0.1, _source: 'archive' });
    for await (const { id } of readRecords(database(), session.dataset, {}, NOW)) if (id) break;
    expect((await database().pool.query('select from pg_cursors where is_holdable')).rows).toEqual([]);
  });

  test('an abandoned iterator does not keep the database from closing', async () => {
    const own = await openDatabase(await newLocation(kind));
    const session = sessionOf(own, newDataset());
    await storeRecords(session, numbered(600));
    const records = readRecords(own, session.dataset, {}, NOW);
    expect((await records.next()).done).toBe(false);
    await own.close();
    expect((await records.return(undefined)).done).toBe(true);
  });
});

test('a large table is written in several row groups', async () => {
  const batch = (first) =>
    Array.from({ length: 100 }, (_, i) => ({
      names: ['n', 'text'],
      values: [`${first + i}`, `"${'x'.repeat(50_000)}"`],
    }));
  const batches = async function* () {
    for (let first = 0; first < 700; first += 100) yield batch(first);
  };
  const out = join(scratch(), 'large.parquet');
  await writeWhole(out, async (write) => {
    for await (const chunk of writeParquet({ leading: [], trailing: [], batches })) await write(chunk);
  });
  const query = await duckdb();
  expect(await query(`select sum(n)::int as sum from '${out}'`)).toEqual([{ sum: (699 * 700) / 2 }]);
  expect(await query(`select num_row_groups::int as groups from parquet_file_metadata('${out}')`)).toEqual([
    { groups: 4 },
  ]);
});

test('a failed export leaves the old file and no other, and a bad path is named', async () => {
  const dir = scratch();
  writeFileSync(join(dir, 'items.csv'), 'old');
  const failing = (write) => write('new').then(() => Promise.reject(new Error('lost')));
  await expect(writeWhole(join(dir, 'items.csv'), failing)).rejects.toThrow('lost');
  expect([readdirSync(dir), readFileSync(join(dir, 'items.csv'), 'utf8')]).toEqual([['items.csv'], 'old']);
  await expect(writeWhole(join(dir, 'no/items.csv'), failing)).rejects.toThrow('its directory does not exist');
  await expect(writeWhole(dir, failing)).rejects.toThrow('it is a directory');
});
