import { describe, expect, test } from 'vitest';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json } from '../support/server.js';
import { archiveHarness, daysAgo, idsOf, rowsOver } from './harness.js';

describe.skipIf(!hasPostgres)('a source that files a row under another day than its own', () => {
  const database = sharedDatabase('server');

  test('the window that brought a missed row is asked for again, and only a row that it lacks is withdrawn', async () => {
    const [kept, deleted] = [9001, 9002].map((id) => ({ id, day: daysAgo(3), amount: 1 }));
    const state = { rows: rowsOver(daysAgo(90), daysAgo(0), 4), strays: [kept, deleted] };
    state.answer = ({ from, to }, rows) => {
      const data = from <= daysAgo(80) && daysAgo(80) <= to ? [...rows, ...state.strays] : rows;
      return json({ total: data.length, data });
    };
    const items = await archiveHarness(database(), state, { total: 'total' }, { lookback: '7d' });
    await items.run({ from: daysAgo(90), to: daysAgo(60) });
    await items.run({ from: daysAgo(59) });
    items.passDays(1);
    expect(await items.run()).toMatchObject({ complete: true, records: { withdrawn: 0 } });
    state.strays = [kept];
    items.passDays(1);
    expect(await items.run()).toMatchObject({ complete: true, records: { withdrawn: 1 } });
    expect(await items.ids()).toEqual(idsOf([...state.rows, kept]));
  });
});
