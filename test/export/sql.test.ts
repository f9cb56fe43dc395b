import { beforeAll, expect, test } from 'vitest';
import { printResultJson, printResultTable } from '../../src/cli/print/query-result.js';
import { UsageError } from '../../src/core/errors.js';
import { queryDatabase } from '../../src/operations/export/sql.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);
  const printed = async (query, print = printResultJson, zone = 'UTC') => {
    const chunks = [];
    await print(queryDatabase(database(), query, zone), { write: async (chunk) => chunks.push(chunk), note() {} });
    return chunks.join('');
  };
  beforeAll(() =>
    database().pool.query(`
      create table backfill.kept as select 1 as n;
      create function backfill.wipe() returns void language sql as 'delete from backfill.kept'`),
  );

  test('JSON keeps digits, dates and UTC instants', async () => {
    const query = `select 9007199254740993 as big, 0.12345678901234567891 as fine, 'NaN'::numeric as nan, true as yes,
      date '2020-01-15' as day, timestamptz '2020-01-15 15:00+05:30' as at, '{"n": 9007199254740993}'::jsonb as raw,
      array[1, null] as list, array['a,b'] as texts, null as big;`;
    expect(await printed(query)).toBe(
      '[\n{"big":9007199254740993,"fine":0.12345678901234567891,"nan":"NaN","yes":true,"day":"2020-01-15",' +
        '"at":"2020-01-15T09:30:00.000Z","raw":{"n": 9007199254740993},"list":[1,null],"texts":["a,b"],"big_2":null}\n]\n',
    );
  });

  test.each([
    ['Asia/Kolkata', '2020-01-01', '2019-12-31T18:30:00.000Z'],
    ['JST', '2020-01-01', '2019-12-31T15:00:00.000Z'],
    ['America/St_Johns', '2019-12-31', '2020-01-01T03:30:00.000Z'],
  ])('days are cut in %s, and instants print in UTC', async (zone, day, midnight) => {
    const query = `select at::date as day, timestamptz '2020-01-01' as midnight, at, array[at] as list,
      tstzrange(at, null) as range, timestamp '2020-01-01 02:00' as wall, timestamptz '1800-01-01Z' as old,
      timestamptz '0001-12-31 23:00Z BC' as ancient, timestamptz 'infinity' as never
      from (select timestamptz '2019-12-31 20:30:00.123456Z' as at) given`;
    const at = '2019-12-31T20:30:00.123456Z';
    expect(JSON.parse(await printed(query, printResultJson, zone))).toEqual([
      {
        day,
        midnight,
        at,
        list: [at],
        range: '["2019-12-31 20:30:00.123456+00",)',
        wall: '2020-01-01T02:00:00.000',
        old: '1800-01-01T00:00:00.000Z',
        ancient: '0001-12-31 23:00:00+00 BC',
        never: 'infinity',
      },
    ]);
    expect(await printed('show timezone')).toContain('"UTC"');
  });

  test.each([0, 1000, 2001])('%i rows make one array', async (count) => {
    expect(JSON.parse(await printed(`select generate_series(1, ${count})`))).toHaveLength(count);
  });

  test('a table shows control characters, and the views are on the search path', async () => {
    const text = await printed(String.raw`select n * 100 as n, e'\x1b[2J\nnext' as text from kept`, printResultTable);
    expect(text).toBe('  n  text\n100  \\u001b[2J next\n');
    expect(await printed('/* plan */ explain select * from windows')).toContain('QUERY PLAN');
  });

  test.each([
    'drop table kept',
    'commit; drop table backfill.kept',
    'select 1; delete from kept',
    'explain select 1; commit; delete from backfill.kept',
    'set transaction read write',
    'with gone as (delete from kept returning n) select * from gone',
    'do $$ begin delete from backfill.kept; end $$',
    'copy kept to stdout',
    'select * into copied from kept',
    'select wipe()',
    'explain analyze delete from kept',
    "select set_config('transaction_read_only', 'off', true), wipe()",
  ])('%s is refused and changes nothing', async (query) => {
    await expect(printed(query)).rejects.toThrow(UsageError);
    expect(JSON.parse(await printed('table kept'))).toEqual([{ n: 1 }]);
  });

  test("a bad query gives Postgres's message", async () => {
    await expect(printed('select nn from kept')).rejects.toThrow(/column "nn" does not exist.*kept\.n/);
    await expect(printed('delete from kept')).rejects.toThrow('takes one statement that only reads');
  });
});
