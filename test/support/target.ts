import { onTestFinished } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { recordOf } from '../../src/records/row-maker.js';
import { openSources } from '../../src/source/open-sources.js';
import { RowList, readAnswer } from '../../src/source/read-answer.js';
import { configOf, datasetOf, sourceAt } from './config.js';
import { serve } from './server.js';

export const JANUARY = { start: Date.parse('2020-01-01'), end: Date.parse('2020-02-01') };

/** A dataset's first source behind the real HTTP client. `events` collects what it emits. */
export function targetOf(dataset, partition = dataset.sources[0].partitions[0]) {
  const events = [];
  const emit = (event) => events.push(event);
  const sources = openSources({ dataset, clock: systemClock(), env: process.env, emit });
  onTestFinished(() => sources.close());
  const [source] = dataset.sources;
  return { dataset, source, partition, sources, opened: sources.of(source), events };
}

/** Reads one window, and gives the answer with its rows. */
export async function readWindow({ opened, partition }, { enough, ...request }) {
  const list = new RowList();
  const hasEnough = enough && (() => enough(list.rows));
  const answer = await readAnswer(opened, { partition, hasEnough, ...request }, list);
  return { ...answer, rows: list.rows };
}

/** Collects January 2020 from a server. `query` extends the URL, and `path` replaces all of it after the host. */
export async function collectFrom(handle, { query = '', path, ask, config, env, ...options } = {}) {
  const site = await serve(handle);
  const url_template = site.url + (path ?? `/api?from={from}&to={to}${query}`);
  const target = targetOf(datasetOf(configOf(sourceAt(site.url, { url_template, ...options }), config), env));
  const collected = await readWindow(target, { span: target.source.kind === 'archive' ? JANUARY : null, ...ask });
  const records = collected.rows.map(recordOf);
  return { ...collected, records, ids: records.map(({ id }) => Number(id)), requests: site.requests, site, target };
}

export const range = (count, first = 1) => Array.from({ length: count }, (_, index) => first + index);
export const items = (count, first) => range(count, first).map((id) => ({ id, day: '2020-01-15' }));
