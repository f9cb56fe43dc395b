// node typical.js SOURCE DATABASE: fetch, canonicalise, INSERT … ON CONFLICT in batches.
import { connect } from './connect.js';
import { type Filing, MONTHS, windowUrls } from './filings.js';

const [source = '', location = ''] = process.argv.slice(2);
const BATCH = 1000;

const text = (value: string) => value.normalize('NFC').replace(/\s+/g, ' ').trim();
const number = (value: string) => (['', '-'].includes(value) ? null : Number(value.replaceAll(',', '')));

function date(value: string) {
  const [day, month = '', year] = value.split('-');
  return `${year}-${String(MONTHS.indexOf(month) + 1).padStart(2, '0')}-${day}`;
}

function timestamp(value: string) {
  const [day = '', time] = value.split(' ');
  return new Date(`${date(day)}T${time}+05:30`).toISOString();
}

const canonical = (row: Filing) => [
  text(row.symbol).toUpperCase(),
  date(row.intimDt),
  text(row.acqName),
  number(row.secAcq),
  number(row.secVal),
  timestamp(row.date),
  JSON.stringify(row),
];

const db = await connect(location);
await db.query(`create table filings (symbol text, intimated date, name text, shares numeric, value numeric,
  filed timestamptz, raw jsonb, primary key (symbol, intimated, name, shares))`);
await db.query('create index on filings (filed)');
for (const url of windowUrls(source)) {
  const { data } = (await (await fetch(url)).json()) as { data: Filing[] };
  for (let start = 0; start < data.length; start += BATCH) {
    const rows = data.slice(start, start + BATCH).map(canonical);
    const tuples = rows.map((row, index) => `(${row.map((_, place) => `$${index * row.length + place + 1}`)})`);
    await db.query(
      `insert into filings values ${tuples} on conflict (symbol, intimated, name, shares)
       do update set value = excluded.value, filed = excluded.filed, raw = excluded.raw`,
      rows.flat(),
    );
  }
}
await db.close();
