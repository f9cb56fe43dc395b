import { systemClock } from '../../src/core/clock.js';
import { readRecords } from '../../src/operations/export/read-records.js';
import { listGaps } from '../../src/operations/gaps/gaps.js';
import { createStore } from '../../src/store/open-store.js';
import { repairGaps, runDataset } from '../../src/sync/run.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';
import { json, serve } from '../support/server.js';

const DAY = 86_400_000;
export const plusDays = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
export const TODAY = new Date(NOW).toISOString().slice(0, 10);
export const daysAgo = (days) => plusDays(TODAY, -days);

/** `perDay` rows a day on average, never quite the same number. */
export function rowsOver(from, to, perDay, firstId = 1) {
  const rows = [];
  for (let day = from, index = 0; day <= to; day = plusDays(day, 1), index++) {
    const count = perDay + Math.round(Math.sin(index ** 2) * 0.6 * perDay);
    for (let n = 0; n < count; n++) rows.push({ id: firstId + rows.length, day, amount: (7 * rows.length) % 100 });
  }
  return rows;
}

export const rowsOn = (day, count, firstId) =>
  Array.from({ length: count }, (_, n) => ({ id: firstId + n, day, amount: n }));

/** Reads `state` at every request: `rows`, a `cap`, and `answer(query, rows)` for any other reply. */
export const serveArchive = (state) =>
  serve(({ query, path }) => {
    const { from, to } = query;
    const matching = state.rows
      .filter(({ day }) => from <= day && day <= to)
      .sort((a, b) => a.day.localeCompare(b.day));
    const days = (Date.parse(to) - Date.parse(from)) / DAY + 1;
    const rows = matching.slice(0, state.cap);
    return (
      state.answer?.({ ...query, path, days, total: matching.length }, rows) ??
      json({ total: matching.length, data: rows })
    );
  });

let datasets = 0;

/** A dataset of its own in the database, on a clock that the test moves. */
export function harness(database, config) {
  const name = `items_${++datasets}`;
  let clock = systemClock(new Date(NOW).toISOString());
  const self = {
    config,
    session() {
      const dataset = datasetOf({ ...self.config, dataset: name });
      return {
        dataset,
        clock,
        store: createStore(database, dataset, clock),
        env: {},
        emit: () => {},
        signal: new AbortController().signal,
      };
    },
    pass(ms) {
      clock = systemClock(new Date(clock.now() + ms).toISOString());
    },
    passDays: (days) => self.pass(days * DAY),
    now: () => clock.now(),
    run: (options = {}) => runDataset(self.session(), options),
    gaps: (options = {}) => repairGaps(self.session(), options),
    list: (options = {}) => listGaps(self.session(), options),
    async records(options = {}) {
      const records = [];
      for await (const record of readRecords(database, self.session().dataset, options, clock.now()))
        records.push(record);
      return records;
    },
    ids: async () => idsOf(await self.records()),
  };
  return self;
}

export async function archiveHarness(database, state, source = {}, dataset = {}) {
  const site = await serveArchive(state);
  return Object.assign(harness(database, configOf(sourceAt(site.url, source), dataset)), { site });
}

export const idsOf = (rows) => rows.map(({ id }) => id).sort((a, b) => a - b);
export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
export const daysOf = (gaps) => gaps.map(({ start, end, outcome }) => [start.slice(0, 10), end.slice(0, 10), outcome]);
