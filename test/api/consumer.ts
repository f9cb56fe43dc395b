// Compiled against the installed package by scripts/check-install.sh.
import { type Config, type FetchFunction, openDataset, type Summary, UsageError } from 'date-backfill';

const config: Config = {
  dataset: 'items',
  time: 'day',
  key: ['id'],
  fields: { id: 'number', day: 'date' },
  sources: [{ name: 'archive', url_template: 'http://127.0.0.1/api?from={from}&to={to}' }],
};

const fetchPages: FetchFunction<{ base: string }> = async function* ({ from, options, fetch }) {
  yield { records: await (await fetch(`${options.base}/${from}`)).json(), total: 1 };
};
export const coded: Config['sources'] = [
  { name: 'typed', fetch: fetchPages, options: { base: 'http://127.0.0.1' } },
  { name: 'inline', fetch: ({ start }) => [{ day: start.slice(0, 10) }], transform: (row) => (row.id ? row : null) },
];

const dataset = await openDataset(config, { onProgress: (event) => event.type === 'progress' && event.done.toFixed() });
export const summary: Summary = await dataset.run({ from: '2020', signal: AbortSignal.timeout(1000) });
export const line: number | undefined = (await dataset.verify('totals.csv')).checks[0]?.line;
export const month: string | null | undefined = (await dataset.verify({ repair: true })).checks[0]?.period;
for await (const record of dataset.records<{ day: string }>()) record.day.startsWith(record._source);
// @ts-expect-error An unknown option must not compile.
await dataset.gaps({ lsit: true }).catch((error: unknown) => error instanceof UsageError);
export const planned: number = (await dataset.run({ dryRun: true })).windows.length;
export const stored: number = (await dataset.status()).records;
export const counts: { n: number }[] = await dataset.sql<{ n: number }>('select count(*) as n from items');
export const merged: number = (await dataset.rekey({ dryRun: true })).merged.count;
await dataset.close();
