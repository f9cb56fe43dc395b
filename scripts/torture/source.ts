// An archive on loopback that cuts its answers without saying so, and whose recent records change.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Random } from './random.js';

export interface Item {
  id: number;
  day: string;
  amount: number;
}
export type Source = Awaited<ReturnType<typeof startSource>>;

export const NOW = Date.parse('2026-06-15T00:00:00Z');
const DAYS = 400;
/** Changes stay within the lookback, so no run has cause to ask for older time twice, which would hide a loss. */
const [RECENT_DAYS, LOOKBACK] = [30, '40d'];
const dayAgo = (days: number) => new Date(NOW - days * 86_400_000).toISOString().slice(0, 10);

export const FIRST_DAY = dayAgo(DAYS);
export const AMENDMENTS = 120;
/** No two versions of any record share it. */
export const textOf = ({ id, day, amount }: Item) => `${id} ${day} ${amount}`;

/** Emits `request`. A record's `since` is the generation of the source that first served it as it is. */
export async function startSource({ below, pick }: Random) {
  const cap = pick([300, 437, 500]);
  const source = Object.assign(new EventEmitter(), {
    records: [] as (Item & { since: number })[],
    generation: 0,
    everServed: new Set<string>(),
  });
  let ids = 0;
  const publish = (record: Item) => {
    source.records.push({ ...record, since: source.generation });
    source.everServed.add(textOf(record));
  };
  const publishOn = (day: string) => publish({ id: ++ids, day, amount: below(1000) });
  for (let ago = DAYS; ago > 0; ago--) for (let left = 4 + below(16); left > 0; left--) publishOn(dayAgo(ago));

  const change = () => {
    source.generation++;
    const recentDay = () => dayAgo(1 + below(RECENT_DAYS));
    const firstRecent = dayAgo(RECENT_DAYS);
    const takeRecent = () => {
      const record = pick(source.records.filter(({ day, since }) => day >= firstRecent && since < source.generation));
      source.records.splice(source.records.indexOf(record), 1);
      return record;
    };
    for (let count = 0; count < AMENDMENTS; count++) {
      const { id, day, amount } = takeRecent();
      publish({ id, day: count < 3 ? recentDay() : day, amount: amount + 1 });
    }
    for (let count = 0; count < 4; count++) takeRecent();
    for (let count = 0; count < 10; count++) publishOn(recentDay());
  };

  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    if (pathname !== '/items') return void response.writeHead(404).end();
    const [from, to] = [searchParams.get('from') ?? '', searchParams.get('to') ?? ''];
    const data = source.records
      .filter(({ day }) => from <= day && day <= to)
      .sort((a, b) => a.day.localeCompare(b.day) || a.id - b.id)
      .slice(0, cap)
      .map(({ since, ...record }) => record);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data }));
    source.emit('request');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url_template = `http://127.0.0.1:${(server.address() as AddressInfo).port}/items?from={from}&to={to}`;
  const config = {
    dataset: 'items',
    time: 'day',
    key: ['id'],
    fields: { id: 'number', day: 'date', amount: 'number' },
    lookback: LOOKBACK,
    sources: [{ name: 'archive', url_template, records: 'data', http: { delay: 0 } }],
  };
  return Object.assign(source, { change, config, close: () => server.close().closeAllConnections() });
}
