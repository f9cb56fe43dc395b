import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verifyTotals } from '../../src/operations/verify/verify-totals.js';
import { project } from '../support/cli.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);

  async function holding(records, config = {}) {
    const session = sessionOf(database(), newDataset(config));
    if (records) await storeRecords(session, records);
    const { dir, write } = project();
    return (content) => {
      write('totals.csv', content);
      return verifyTotals(database(), session, join(dir, 'totals.csv'));
    };
  }
  const actuals = ({ checks }) => checks.map(({ actual }) => actual);

  test("counts and exact sums, with days cut in the dataset's zone", async () => {
    const verify = await holding(
      [
        { id: 1, day: '2020-02-29T18:29:59Z', amount: '9007199254740993', symbol: 'tcs' },
        { id: 2, day: '2020-02-29T18:30:00Z', amount: 0.1, symbol: 'TCS', side: ' big  buy', open: true },
        { id: 3, day: '2020-03-31T18:29:59Z', amount: 0.2, symbol: 'INFY', side: 'big buy' },
        { id: 4, day: 'never', symbol: '-' },
      ],
      {
        timezone: 'Asia/Kolkata',
        null_values: ['-'],
        fields: { day: 'timestamp', symbol: { type: 'text', case: 'upper' } },
      },
    );
    const result = await verify(`symbol,Side,open,from,to,sum,expected
      ,,,,,,4
      ,,,2020-03,2020-03,,2
      ,,,,2020-02,,1
      ,,,2020-03,,amount,0.3
      Tcs,,,,,amount,9007199254740993.1
      ,big buy,,,,,2
      tcs,big buy,TRUE,2020,2020,,1
      -,,,,,,1
      x'; --,,,,,amount,0`);
    expect(actuals(result)).toEqual([4, 2, 1, 0.3, '9007199254740993.1', 2, 1, 1, 0]);
    expect(result.ok).toBe(true);
  });

  test('too many is a mismatch, like too few', async () => {
    const { ok, checks } = await (await holding(numbered(3)))('expected\n2\n3\n4');
    expect([ok, ...checks.map((check) => check.ok)]).toEqual([false, false, true, false]);
  });

  test('a field that only the last record has is a column, and one that none has is not', async () => {
    const verify = await holding([...numbered(1100), { id: 0, day: '2020-12-31', rare: 5 }]);
    expect(actuals(await verify('rare,expected\n5,1'))).toEqual([1]);
    await expect(verify('rarer,expected\n5,1')).rejects.toThrow(/`rarer`.*`rare`/);
  });

  test('a dataset that was never written has none, and a file over the limit is refused', async () => {
    const verify = await holding(null);
    expect(actuals(await verify('period,expected\n2020,3'))).toEqual([0]);
    await expect(verify(`expected\n${'1\n'.repeat(3_000_000)}`)).rejects.toThrow('over 5 MB');
  });
});
