import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { createStore } from '../../src/store/open-store.js';
import { streamsOf } from '../../src/sync/stream.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { versionOf } from './system/life.js';
import { lives } from './system/lives.js';
import { openMemoryStorage } from './system/memory-store.js';
import { play } from './system/play.js';

const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
let datasets = 0;

function openRealStorage(dataset, clock) {
  const name = `items_${++datasets}`;
  const view = sql`select _raw as raw from ${sql.id('backfill', name)}`;
  return {
    store: createStore(database(), { ...dataset, name }, clock),
    current: async () => (await view.execute(database().db)).rows,
  };
}

/** Takes one answer at a time, so that their order does not depend on how quick the store is. */
const inTurns = (openStorage) => (dataset, clock) => {
  const { store, current } = openStorage(dataset, clock);
  let previous = Promise.resolve();
  async function beginAnswer(start) {
    const turn = previous;
    let release: () => void;
    previous = new Promise((resolve) => {
      release = () => setImmediate(resolve);
    });
    await turn;
    const writer = await store.beginAnswer(start);
    const finish = writer.finish.bind(writer);
    return Object.assign(writer, { finish: (end) => finish(end).finally(release) });
  }
  return { store: { ...store, beginAnswer }, current };
};

/** All that a life leaves behind, but for ids, which each store counts in its own way. */
async function outcomeOf({ life: { storage, dataset, summaries }, violation }) {
  const ledgers = [];
  for (const { name } of dataset.sources.flatMap(streamsOf)) {
    const ledger = await storage.store.ledger(name);
    ledgers.push(ledger.map(({ span, asked, outcome, rows }) => ({ span, asked, outcome, rows })));
  }
  return {
    violation: violation?.message,
    runs: summaries.map(({ complete, requests, records, gaps }) => ({ complete, requests, records, gaps })),
    records: (await storage.current()).map(versionOf).sort((a, b) => a - b),
    ledgers,
  };
}

test.each([
  ['archive life: partitions', 1],
  ['archive life: a day is deleted', 2],
  ['feed life: partitions', 1],
  ['catalogue life: stale answer', 1],
])('%s goes the same way in memory and in the database', async (name, seed) => {
  const inMemory = await outcomeOf(await play(lives[name], seed, { openStorage: inTurns(openMemoryStorage) }));
  expect(await outcomeOf(await play(lives[name], seed, { openStorage: inTurns(openRealStorage) }))).toEqual(inMemory);
  expect(inMemory.runs.some(({ records }) => records.amended > 0)).toBe(true);
});
