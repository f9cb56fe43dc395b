import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { servedRow } from '../../src/records/served-row.js';
import { deleteDataset } from '../../src/store/catalog/delete-dataset.js';
import { dice, seeded } from '../simulation/dice.js';
import { newLocation, onQuickestDatabase, openForTest, sharedDatabase } from '../support/databases.js';
import { bench, dayAt, days, item, sorted, source } from '../support/store.js';
import { behindPooler, hasPgbouncer } from './servers.js';

const sizesOf = (rows) => ({ inMemory: { rows: 2, characters: Infinity }, batch: { rows, characters: Infinity } });
const STREAM = { source: 'archive', partition: null };
const COMPLETE = { outcome: 'complete', evidence: 'test' };
const SEEDS = Number(process.env.STAGING_SEEDS ?? 6);

const URL = 'http://127.0.0.1/items';
const partitioned = { url_template: `${URL}/{shelf}?from={from}&to={to}`, partitions: { shelf: ['a', 'b'] } };
const CONFIGS = [
  {},
  { sources: [source(partitioned)] },
  { time_moves: true, deleted: { field: 'gone', equals: true } },
  { sources: [source({ url_template: URL })] },
  { sources: [source({ url_template: `${URL}?page={n}`, order: 'newest_first' })] },
  { sources: [source(), source({ name: 'mirror' })], published: 'shown', fields: { shown: 'date' } },
];

/** Runs of answers that repeat, amend, lose, move and filter a few records, with restarts and failures. */
function lifeOf(seed, { sources }) {
  const { next, chance, oneOf } = dice(seeded(seed));
  const below = (limit) => Math.floor(next() * limit);
  const record = () => {
    const id = below(16);
    const more = { amount: chance(0.2) ? 2 : 1, shown: item(0, id).day, ...(chance(0.05) && { gone: true }) };
    return { ...item(id, chance(0.1) ? below(14) : id % 10, more), ...(id === 15 && { day: 'soon' }) };
  };
  const several = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const answer = () => {
    const { name, partitions, coversTime } = oneOf(sources);
    const isSelected = chance(0.3);
    const served = () => ({ own: record(), kept: isSelected && chance(0.7) ? several(3, record).slice(1) : undefined });
    const part = () => ({ rows: several(8, served), continues: chance(0.3), restarts: chance(0.08) });
    return {
      stream: { source: name, partition: oneOf(partitions).label },
      coveredBefore: chance(0.5) ? [days(0, 5)] : [],
      parts: several(5, part),
      end: {
        span: coversTime ? oneOf([days(0, 10), days(0, 10), days(0, 5), days(3, 12)]) : null,
        hasSplitCopies: chance(0.15),
        finding: chance(0.15) ? { outcome: 'failed', evidence: 'test' } : COMPLETE,
      },
    };
  };
  return Array.from({ length: 3 }, () => ({ changesQuery: chance(0.2), answers: several(3, answer) }));
}

/** Gives what the store returned for each answer, and all that it holds after each run. */
async function live(b, life) {
  const seen = [];
  await b.store.prepare();
  const [{ id }] = await b.query(`select id from backfill_store.datasets where name = '${b.name}'`);
  const table = (name) =>
    b.query(`select to_jsonb(t) - 'dataset' as row from backfill_store.${name} t where dataset = ${id} order by 1`);
  for (const { changesQuery, answers } of life) {
    const run = await b.start();
    if (changesQuery) await b.store.adoptQuery(b.dataset.sources[0], false);
    for (const { stream, coveredBefore, parts, end } of answers) {
      const writer = await b.store.beginAnswer({ stream, run, coveredBefore });
      for (const { rows, continues, restarts } of parts) {
        if (restarts) await writer.restart();
        const made = rows.map(({ own, kept }) => {
          const [row] = b.rowsOf([own], stream);
          return kept ? servedRow(b.dataset, row, b.rowsOf(kept, stream)) : row;
        });
        await writer.append(made, continues);
      }
      const stored = await writer.finish({ ...end, served: 100 });
      seen.push({ ...stored, late: stored.late.toSorted() }, await table('misses'));
    }
    seen.push((await b.store.settle(b.optionsOf(run))).records, await table('versions'));
  }
  for (const name of ['answers', 'ledger', 'lateness', 'runs']) seen.push(await table(name));
  return [
    ...seen,
    await b.query(`select files_elsewhere from backfill_store.sources where dataset = ${id} order by id`),
  ];
}

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);
  const staging = (name) => bench(database(), {}, name, sizesOf(3));
  const stagedTables = async (b) =>
    (await b.query(`select relname from pg_class where relname like 'staged%' and relkind = 'r'`)).map(
      ({ relname }) => relname,
    );

  /** An answer of nine rows, of which at least six are in the database. */
  async function beginStaged(b) {
    const writer = await b.store.beginAnswer({ stream: STREAM, run: await b.start(), coveredBefore: [] });
    const records = Array.from({ length: 9 }, (_, id) => item(id, id));
    for (const first of [0, 3, 6]) await writer.append(b.rowsOf(records.slice(first, first + 3)));
    expect(await stagedTables(b)).toHaveLength(1);
    return { writer, records, finish: () => writer.finish({ span: days(0, 10), served: 9, finding: COMPLETE }) };
  }

  test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
    'staged or not, life %i stores the same',
    async (seed) => {
      const config = CONFIGS[seed % CONFIGS.length];
      const [plain, staged] = [
        bench(database(), config),
        bench(database(), config, undefined, sizesOf(4 + (seed % 7))),
      ];
      const life = lifeOf(seed, plain.dataset);
      expect(await live(staged, life)).toEqual(await live(plain, life));
      expect(await stagedTables(staged)).toEqual([]);
    },
  );

  test('staged rows show only with their ledger row, and have ids in the order of serving', async () => {
    const b = staging();
    const { records, finish } = await beginStaged(b);
    expect([await b.current(), await b.store.ledger(STREAM)]).toEqual([[], []]);
    await finish();
    expect(await b.current()).toEqual(sorted(records));
    expect((await b.history()).map(({ _raw }) => JSON.parse(_raw))).toEqual(records);
    expect(await b.store.ledger(STREAM)).toMatchObject([{ outcome: 'complete', span: { start: dayAt(0) } }]);
  });

  if (kind === 'server')
    test.skipIf(!hasPgbouncer)('staging needs no session of its own behind a pooler', async () => {
      const pooled = await openForTest(await behindPooler(await newLocation('server'), 'transaction', 2));
      const b = bench(pooled, {}, undefined, sizesOf(3));
      const { records, finish } = await beginStaged(b);
      await finish();
      expect(await b.current()).toEqual(sorted(records));
    });

  test('an answer whose staged rows were lost is not committed', async () => {
    const b = staging();
    const { writer, finish } = await beginStaged(b);
    await b.query(`truncate backfill_store.${await stagedTables(b)}`);
    await expect(finish()).rejects.toThrow(/has lost rows of an answer/);
    expect([await b.current(), await b.store.ledger(STREAM)]).toEqual([[], []]);
    await writer.restart();
    expect(await stagedTables(b)).toEqual([]);
  });

  test('what a killed run has staged goes with the next run, or with the dataset', async () => {
    const b = staging();
    const kill = async () => {
      await beginStaged(b);
      const count = async () =>
        (await b.query(`select count(*)::int from backfill_store.${await stagedTables(b)}`))[0].count;
      await expect.poll(count).toBe(9);
    };
    await kill();
    await staging(b.name).start();
    expect(await stagedTables(b)).toEqual([]);
    await kill();
    const { rows } = await sql`select id from backfill_store.datasets where name = ${b.name}`.execute(database().db);
    await database()
      .db.transaction()
      .execute((tx) => deleteDataset(tx, rows[0].id, b.name));
    expect(await stagedTables(b)).toEqual([]);
  });
});
