// node source.js ROWS [LATENCY_MS]: serves the filings of any window from bytes made in advance, and prices.
// It prints its URL.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DAY, FIRST_DAY, filingsByDay } from './filings.js';
import { pricesOf } from './market.js';

const [rows = 0, latency = 0] = process.argv.slice(2).map(Number);

const days: Buffer[] = [];
const starts = [0];
const counts = [0];
for (const filings of filingsByDay(rows)) {
  const day = Buffer.from(filings.map((filing) => `,${JSON.stringify(filing)}`).join(''));
  days.push(day);
  starts.push((starts.at(-1) ?? 0) + day.length);
  counts.push((counts.at(-1) ?? 0) + filings.length);
}
const bytes = Buffer.concat(days.splice(0));

const indexOf = (day: string | null) => (Date.parse(day ?? '') - Date.parse(FIRST_DAY)) / DAY;
const at = (sums: number[]) => (index: number) => sums[Math.max(0, Math.min(index, sums.length - 1))] ?? 0;
const [startOf, countOf] = [at(starts), at(counts)];

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
  if (pathname === '/prices') {
    const [symbol = '', from = '', to = ''] = ['symbol', 'from', 'to'].map((name) => searchParams.get(name) ?? '');
    const body = JSON.stringify({ data: pricesOf(symbol, from, to) });
    return void response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  }
  if (pathname !== '/filings') return void response.writeHead(404).end();
  const [from, to] = [indexOf(searchParams.get('from')), indexOf(searchParams.get('to'))];
  const parts = [
    `{"total":${countOf(to + 1) - countOf(from)},"data":[`,
    bytes.subarray(startOf(from) + 1, startOf(to + 1)),
    ']}',
  ];
  const answer = () => {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': length });
    for (const part of parts) response.write(part);
    response.end();
  };
  if (latency > 0) setTimeout(answer, latency);
  else answer();
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/filings`));

// It ends with the benchmark, however that ends.
process.stdin.resume().on('end', () => process.exit());
