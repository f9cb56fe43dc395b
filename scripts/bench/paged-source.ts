// node paged-source.js ROWS: serves the filings of any window by offset, with their total. It prints its URL.
// Pages are made as they are asked for, so those of one window must be read in order.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { sum } from 'd3-array';
import { DAY, FIRST_DAY, type Filing, filingsByDay } from './filings.js';

const rows = Number(process.argv[2]);
const PAGE_SIZE = 1000;
const dayCounts = Array.from(filingsByDay(rows), ({ length }) => length);

const indexOf = (day: string | null) => (Date.parse(day ?? '') - Date.parse(FIRST_DAY)) / DAY;

function* pagesOf(first: number, last: number): Generator<Filing[], undefined> {
  const unserved: Filing[] = [];
  let index = 0;
  for (const filings of filingsByDay(rows)) {
    if (index > last) break;
    if (index++ >= first) unserved.push(...filings);
    while (unserved.length >= PAGE_SIZE) yield unserved.splice(0, PAGE_SIZE);
  }
  yield unserved;
}

const readings = new Map<string, ReturnType<typeof pagesOf>>();

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
  if (pathname !== '/filings') return void response.writeHead(404).end();
  const [first, last] = [indexOf(searchParams.get('from')), indexOf(searchParams.get('to'))];
  const window = `${first} ${last}`;
  if (searchParams.get('offset') === '0') readings.set(window, pagesOf(first, last));
  const total = sum(dayCounts.filter((_, index) => index >= first && index <= last));
  const data = readings.get(window)?.next().value ?? [];
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ total, data }));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/filings`));

// It ends with the benchmark, however that ends.
process.stdin.resume().on('end', () => process.exit());
