// node floor.mjs SOURCE DATABASE: fetch, JSON.parse, COPY into a table with no index.
import { connect } from './connect.mjs';
import { FIELDS, windowUrls } from './filings.mjs';

const [source, location] = process.argv.slice(2);
const ESCAPES = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };
const cell = (value) => (value === null ? '\\N' : String(value).replace(/[\\\t\n\r]/g, (found) => ESCAPES[found]));

const db = await connect(location);
await db.query(`create table filings (${FIELDS.map((name) => `"${name}" text`).join(', ')})`);
for (const url of windowUrls(source)) {
  const { data } = JSON.parse(await (await fetch(url)).text());
  await db.copy('filings', data.map((row) => `${FIELDS.map((name) => cell(row[name])).join('\t')}\n`).join(''));
}
await db.close();
