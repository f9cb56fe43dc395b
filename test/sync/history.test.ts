import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { archiveHarness, daysAgo, rowsOver, TODAY } from './harness.js';

const DAYS = 20;
const event = fc.record({
  kind: fc.constantFrom('publish', 'collide', 'amend', 'move', 'withdraw', 'return'),
  pick: fc.nat(999),
  day: fc.nat(DAYS).map(daysAgo),
  amount: fc.nat(2),
});

const LASTING = Array.from({ length: DAYS + 2 }, (_, ago) => ({
  id: 5000 + ago,
  day: daysAgo(ago),
  amount: 0,
  serial: 0,
}));

function apply({ kind, pick, day, amount }, rows, gone, serial) {
  // The first rows never change, one on each day, so that whatever goes lies between survivors.
  const index = LASTING.length + (pick % (rows.length - LASTING.length));
  if (kind === 'publish') rows.push({ id: 1000 + serial, day, amount, serial });
  if (kind === 'collide') rows.push({ ...rows[index], day, serial });
  if (kind === 'amend') rows[index] = { ...rows[index], amount };
  if (kind === 'move') rows[index] = { ...rows[index], day };
  if (kind === 'withdraw') gone.push(...rows.splice(index, 1));
  if (kind === 'return') rows.push(...gone.splice(pick % Math.max(1, gone.length), 1));
}

const contentOf = (records) => records.map(({ id, day, amount, serial }) => [id, day, amount, serial].join(' ')).sort();

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  test('after any history, the records are those of the source, every past state can be read, and changes replay', async () => {
    const rounds = fc.array(fc.array(event, { minLength: 1, maxLength: 6 }), { minLength: 3, maxLength: 5 });
    const property = fc.asyncProperty(
      rounds,
      fc.constantFrom('3d', '7d', '180d'),
      fc.constantFrom(undefined, 23),
      async (history, max, cap) => {
        const rows = [...LASTING, ...rowsOver(daysAgo(DAYS), TODAY, 1).map((row) => ({ ...row, serial: -row.id }))];
        const items = await archiveHarness(database(), { rows, cap }, { window: { max } });
        const [gone, past, replica] = [[], [], new Map()];
        let since = '2000-01-01T00:00:00Z';
        let serial = 0;
        for (const events of [[], ...history]) {
          for (const each of events) apply(each, rows, gone, ++serial);
          expect((await items.run({ from: daysAgo(DAYS + 1) })).complete).toBe(true);
          expect(contentOf(await items.records())).toEqual(contentOf(rows));
          for (const change of await items.records({ changesSince: since })) {
            if (change._change === 'withdrawn') replica.delete(change._record_id);
            else replica.set(change._record_id, change);
            since = change._changed_at;
          }
          expect(contentOf([...replica.values()])).toEqual(contentOf(rows));
          items.passDays(0.5);
          past.push([new Date(items.now()).toISOString(), contentOf(rows)]);
          items.passDays(0.5);
        }
        for (const [asOf, content] of past) expect(contentOf(await items.records({ asOf }))).toEqual(content);
      },
    );
    await fc.assert(property, { seed: 20_260_615, numRuns: kind === 'server' ? 10 : 4 });
  });
});
