// node bulk-source.js ROWS: serves all filings as one CSV file, from bytes made in advance. It prints its URL.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import { FIELDS, filingsByDay } from './filings.js';

const chunks = [Buffer.from(stringify([FIELDS]))];
for (const filings of filingsByDay(Number(process.argv[2])))
  chunks.push(Buffer.from(stringify(filings, { columns: FIELDS })));
const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);

const server = createServer((request, response) => {
  if (request.url !== '/filings.csv') return void response.writeHead(404).end();
  response.writeHead(200, { 'content-type': 'text/csv', 'content-length': length });
  pipeline(Readable.from(chunks), response, () => {});
});
server.listen(0, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/filings.csv`),
);

// It ends with the benchmark, however that ends.
process.stdin.resume().on('end', () => process.exit());
