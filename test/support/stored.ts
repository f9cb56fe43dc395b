import { systemClock } from '../../src/core/clock.js';
import { DataEntry } from '../../src/records/data-entry.js';
import { parseJson } from '../../src/records/parse-json.js';
import { createRowMaker } from '../../src/records/row-maker.js';
import { createStore } from '../../src/store/open-store.js';
import { configOf, datasetOf, NOW, sourceAt } from './config.js';

const ALL_TIME = { start: Date.parse('2000-01-01'), end: NOW };
let datasets = 0;

/** A dataset whose name no other test of the file has. */
export const newDataset = (more = {}, source = {}) =>
  datasetOf(configOf(sourceAt('http://127.0.0.1:9', source), { dataset: `items_${++datasets}`, ...more }));

export function sessionOf(database, dataset) {
  const clock = systemClock(new Date(NOW).toISOString());
  const events = [];
  const store = createStore(database, dataset, clock);
  return { dataset, clock, store, env: {}, events, emit: (e) => events.push(e), signal: new AbortController().signal };
}

/** Stores what a run would, if these were all that the source serves. A record is an object or its JSON text. */
export async function storeRecords({ dataset, store }, records, { source = 0, partition = 0, detail } = {}) {
  const from = dataset.sources[source];
  const maker = createRowMaker(dataset, from, from.partitions[partition]);
  const rows = records
    .map((record) => maker.fromEntry(new DataEntry(typeof record === 'string' ? parseJson(record) : record)))
    .map((row) => (detail ? maker.withDetail(row, detail) : row));
  await store.prepare();
  const run = await store.startRun(ALL_TIME.start, ALL_TIME.end);
  // A withdrawal takes two answers.
  for (let answers = 0; answers < 2; answers++) {
    const stream = { source: from.name, partition: from.partitions[partition].label };
    const writer = await store.beginAnswer({ stream, run, coveredBefore: [] });
    await writer.append(rows);
    await writer.finish({ span: ALL_TIME, served: rows.length, finding: { outcome: 'complete', evidence: 'total' } });
  }
  await store.settle({ run, allowWithdrawals: true, sources: [from.name] });
}

export const numbered = (count, first = 1) =>
  Array.from({ length: count }, (_, index) => ({ id: first + index, day: '2020-01-15', amount: index }));
