// node floor.js SOURCE DATABASE: fetch, JSON.parse, COPY into a table with no index.
import { connect } from './connect.js';
import { FIELDS, type Filing, windowUrls } from './filings.js';

const [source = '', location = ''] = process.argv.slice(2);
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };
const cell = (value: string | null) =>
  value === null ? '\\N' : String(value).replace(/[\\\t\n\r]/g, (found) => ESCAPES[found] ?? found);

const db = await connect(location);
await db.query(`create table filings (${FIELDS.map((name) => `"${name}" text`).join(', ')})`);
for (const url of windowUrls(source)) {
  const { data }: { data: Filing[] } = JSON.parse(await (await fetch(url)).text());
  await db.copy('filings', data.map((row) => `${FIELDS.map((name) => cell(row[name])).join('\t')}\n`).join(''));
}
await db.close();
