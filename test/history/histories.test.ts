import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { bench, days, item, sorted, source } from '../support/store.js';

const DAYS = 12;
const small = (count) => fc.integer({ min: 0, max: count - 1 });
/** Few values, so that collisions, returns and changes back are common. */
const record = fc.tuple(small(4), small(DAYS), small(2)).map(([id, day, amount]) => item(id, day, { amount }));
const event = fc.record({ kind: fc.constantFrom('publish', 'amend', 'move', 'withdraw'), place: fc.nat(), record });
const window = fc.tuple(small(DAYS), small(DAYS)).map(([a, b]) => days(Math.min(a, b), Math.max(a, b) + 1));
const tiling = fc.uniqueArray(fc.integer({ min: 1, max: DAYS - 1 }), { maxLength: 3 }).chain((cuts) => {
  const edges = [0, ...cuts.toSorted((a, b) => a - b), DAYS];
  const windows = edges.slice(1).map((end, index) => days(edges[index], end));
  return fc.shuffledSubarray(windows, { minLength: windows.length });
});
const step = fc.record({
  events: fc.array(event, { maxLength: 5 }),
  tiling,
  /** Decides which partitions serve each record. */
  shuffle: small(3),
  again: fc.array(window, { maxLength: 1 }),
  /** A run that stored part of one answer, and died. */
  crash: fc.option(window, { freq: 2 }),
});

function play(records, { kind, place, record }) {
  const old = records[place % records.length];
  const others = records.filter((each) => each !== old);
  if (kind === 'publish' || !old) return [...records, record];
  if (kind === 'withdraw') return others;
  return [...others, kind === 'amend' ? { ...old, amount: 1 - old.amount } : { ...old, day: record.day }];
}

const distinct = (records) => [...new Map(records.map((each) => [JSON.stringify(each), each])).values()];

const partitioned = source({ url_template: 'http://127.0.0.1/{team}/{from}/{to}', partitions: { team: ['a', 'b'] } });
const inTeams = (records, shuffle) => (stream) =>
  records.filter(({ id, amount }) => ['a', 'b', 'ab'][(id + amount + shuffle) % 3].includes(stream.partition));
const withoutTeam = (records) => sorted(records.map(({ team, ...record }) => record));

/** Rows that never change, on every day and the one before the first. With them, whatever goes lies between survivors. */
const LASTING = Array.from({ length: DAYS + 1 }, (_, day) => item(100 + day, day - 1));
const withLasting = (serve) => (stream) => [...LASTING, ...(typeof serve === 'function' ? serve(stream) : serve)];
const changing = (records) => records.filter(({ id }) => id < 100);

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  test('after every run the records are those of the source, and the past stays as it was', async () => {
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 3, maxLength: 6 }),
      fc.boolean(),
      async (steps, teams) => {
        const b = bench(database(), teams ? { sources: [partitioned] } : {});
        const past = [];
        let served = [];
        await b.run(LASTING, [days(-1, DAYS)]);
        for (const { events, tiling, again, crash, shuffle } of steps) {
          const before = served.length;
          served = distinct(events.reduce(play, served));
          const cut = { outcome: 'pending', partition: teams ? 'a' : null };
          if (crash) await b.put(await b.start(), crash, [...LASTING, ...served.slice(0, 2)], cut);
          const result = await b.run(withLasting(teams ? inTeams(served, shuffle) : served), [
            days(-1, 0),
            ...tiling,
            ...again,
          ]);
          expect(result.open).toEqual([]);
          expect(withoutTeam(changing(await b.current()))).toEqual(sorted(served));
          if (!crash) expect(result.new - result.withdrawn).toBe(served.length - before);
          if (events.length === 0) expect(result).toMatchObject({ new: 0, amended: 0, withdrawn: 0 });
          if (events.length === 0 && !teams) expect(result.asked).toBe(0);
          past.push({ stamp: await b.stamp(), served });
        }
        const history = await b.history();
        for (const { stamp, served } of past) {
          const then = history.filter((row) => row._valid_from <= stamp && !(row._valid_to && row._valid_to <= stamp));
          expect(withoutTeam(changing(then.map(({ _raw }) => JSON.parse(_raw))))).toEqual(sorted(served));
          expect(new Set(then.map(({ _record_id }) => _record_id)).size).toBe(then.length);
        }
      },
    );
    await fc.assert(property, { seed: 20260615, numRuns: kind === 'server' ? 14 : 3 });
  });

  test('a row that no other replaces is withdrawn only between survivors, and no served row is ever lacking', async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
      const b = bench(database());
      await b.store.prepare();
      let served = [];
      for (const { events, tiling } of steps) {
        const before = await b.current();
        served = distinct(events.reduce(play, served));
        expect((await b.run(served, tiling)).open).toEqual([]);
        const current = await b.current();
        expect(current).toEqual(expect.arrayContaining(served));
        for (const { day } of before.filter(({ id }) => !current.some((row) => row.id === id))) {
          expect([served.some((row) => row.day < day), served.some((row) => row.day >= day)]).toEqual([true, true]);
        }
      }
    });
    await fc.assert(property, { seed: 20260616, numRuns: kind === 'server' ? 14 : 2 });
  });
});
