// node paged-source.js ROWS: serves all filings, by offset and with their total, for any window. It prints its URL.
// They are made as they are asked for, so the pages must be read in order.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Filing, filingsByDay } from './filings.js';

const total = Number(process.argv[2]);
const PAGE_SIZE = 1000;

let days = filingsByDay(total);
let unserved: Filing[] = [];
let nextOffset = 0;

function pageAt(offset: number): Filing[] | null {
  if (offset === 0) [days, unserved, nextOffset] = [filingsByDay(total), [], 0];
  if (offset !== nextOffset) return offset >= total ? [] : null;
  while (unserved.length < Math.min(PAGE_SIZE, total - offset)) unserved.push(...(days.next().value ?? []));
  nextOffset += PAGE_SIZE;
  return unserved.splice(0, PAGE_SIZE);
}

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
  const data = pathname === '/filings' ? pageAt(Number(searchParams.get('offset'))) : null;
  if (!data) return void response.writeHead(404).end();
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ total, data }));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/filings`));

// It ends with the benchmark, however that ends.
process.stdin.resume().on('end', () => process.exit());
