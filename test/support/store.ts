import { sql } from 'kysely';
import { DAY } from '../../src/core/duration.js';
import { contains, union } from '../../src/core/span.js';
import { createRowMaker } from '../../src/records/row-maker.js';
import { readStamp } from '../../src/store/db/transaction.js';
import { createStore } from '../../src/store/open-store.js';
import { configOf, datasetOf, NOW, sourceAt } from './config.js';

const FIRST_DAY = Date.parse('2026-01-01');
export const dayAt = (day) => FIRST_DAY + day * DAY;
export const days = (start, end) => ({ start: dayAt(start), end: dayAt(end) });
export const item = (id, day, more = {}) => ({
  id,
  day: new Date(dayAt(day)).toISOString().slice(0, 10),
  amount: 1,
  ...more,
});
export const source = (more = {}) => sourceAt('http://127.0.0.1', more);

let datasets = 0;

/** A store under a new dataset name, with a small stand-in for the run loop. */
export function bench(database, config = {}, name = `items_${++datasets}`, sizes = undefined) {
  const { sources = [source()], ...rest } = config;
  const dataset = datasetOf(configOf(sources, { dataset: name, ...rest }));
  const clock = { now: () => NOW, sleep: async () => {} };
  const store = createStore(database, dataset, clock, sizes);
  const query = async (text) => (await sql.raw(text.replaceAll('$view', `backfill.${name}`)).execute(database.db)).rows;

  function rowsOf(records, stream = {}) {
    const from = dataset.sources.find((each) => each.name === (stream.source ?? 'archive'));
    const partition = from.partitions.find(({ label }) => label === (stream.partition ?? null));
    const maker = createRowMaker(dataset, from, partition);
    return records.map(({ $detail, ...record }) =>
      maker.fromRaw(JSON.stringify(record), $detail ? JSON.stringify($detail) : null),
    );
  }

  /** Begins an answer, and gives the function that finishes it. */
  async function begin(run, { outcome = 'complete', source = 'archive', partition = null, ...more } = {}) {
    const stream = { source, partition };
    const writer = await store.beginAnswer({ stream, run, coveredBefore: [], ...more });
    return async (span, records) => {
      await writer.append(rowsOf(records, stream));
      return writer.finish({ span, served: records.length, finding: { outcome, evidence: 'test' } });
    };
  }

  const put = async (run, span, records, options) => (await begin(run, options))(span, records);
  const stamp = () => readStamp(database.db, name);
  const start = () => store.startRun(dayAt(0), NOW);
  const optionsOf = (run, more = {}) => ({
    run,
    allowWithdrawals: false,
    sources: dataset.sources.map((each) => each.name),
    ...more,
  });

  /** `served` is a list of records, or a function from a stream to one. */
  async function run(served, windows = [days(0, 100)], more = {}) {
    await store.prepare();
    const id = await start();
    const options = optionsOf(id, more);
    const ask = (stream, span) => {
      const all = typeof served === 'function' ? served(stream) : served;
      const inSpan = all.filter((record) => !span || contains(span, Date.parse(record.$filed ?? record.day)));
      return put(id, span, inSpan, stream);
    };
    for (const { name, partitions } of dataset.sources.filter((each) => options.sources.includes(each.name))) {
      for (const { label } of partitions)
        for (const span of windows) await ask({ source: name, partition: label }, span);
    }
    let asked = 0;
    for (let round = 0; round < 3; round++) {
      for (const { stream, span } of await store.refetchRequests(options)) {
        await ask(stream, span && union([{ start: span.start - DAY, end: span.end + DAY }])[0]);
        asked++;
      }
    }
    const { records, warnings, held } = await store.settle(options);
    const codes = [...warnings.map(({ code }) => code), ...held.map(({ hold }) => hold)];
    return { ...records, warnings, codes, asked, open: await store.refetchRequests(options) };
  }

  const current = async () => (await query('select _raw from $view')).map(({ _raw }) => JSON.parse(_raw)).sort(byText);
  const history = () => query('select * from $view_history order by _valid_from, _record_id');
  const under = (other) => bench(database, other, name, sizes);
  return {
    name,
    dataset,
    clock,
    store,
    query,
    rowsOf,
    begin,
    put,
    stamp,
    start,
    optionsOf,
    run,
    current,
    history,
    under,
  };
}

const textOf = (record) => JSON.stringify(Object.entries(record).sort());
const byText = (a, b) => (textOf(a) < textOf(b) ? -1 : 1);
export const sorted = (records) => records.toSorted(byText);
