import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Filing, makeFilings, respelled } from './filings.js';

export const FIRST_DAY = '2006-01-01';
export const LAST_DAY = '2026-06-15';
export const BAD_DAY = '2019-03-04';
const CAP = 333;

/** A misbehaving archive on loopback. Change its members to change what it serves. */
export interface Archive {
  readonly url: string;
  readonly filings: Filing[];
  /** Filings that only the bulletin has so far. */
  readonly unindexed: Filing[];
  /** While true, every request that spans `BAD_DAY` fails. */
  broken: boolean;
  /** How often it has misbehaved. */
  readonly faults: { cutAnswers: number; doubles: Set<number> };
  close(): void;
}

const between = (filings: readonly Filing[], from: string, to: string) =>
  filings.filter(({ day }) => from <= day && day <= to).sort((a, b) => Date.parse(a.day) - Date.parse(b.day));

/** Lists some filings twice, in two spellings, and stops at the cap without a word. */
function search({ filings, faults }: Archive, from: string, to: string): string {
  const rows = between(filings, from, to).flatMap((filing) => {
    if (filing.id % 40 !== 0) return [filing];
    faults.doubles.add(filing.id);
    return [filing, respelled(filing)];
  });
  if (rows.length > CAP) faults.cutAnswers++;
  return JSON.stringify({ data: rows.slice(0, CAP) });
}

function bulletin({ filings, unindexed }: Archive, from: string, to: string): string {
  const lines = between([...filings, ...unindexed], from, to).map(
    ({ id, symbol, day, published, shares }) => `${id},${symbol},${day},${published},${shares}`,
  );
  return ['Filing No,Ticker,Trade Date,Released,Quantity', ...lines].join('\r\n');
}

export async function startArchive(): Promise<Archive> {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '/', archive.url);
    const [from, to] = [searchParams.get('from') ?? '', searchParams.get('to') ?? ''];
    const send = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': type }).end(body);
    if (pathname === '/bulletin.csv') send(200, 'text/csv', bulletin(archive, from, to));
    else if (pathname !== '/filings') send(404, 'text/plain', 'Not found');
    else if (archive.broken && from <= BAD_DAY && BAD_DAY <= to) send(500, 'text/plain', 'Index error');
    else send(200, 'application/json', search(archive, from, to));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const archive: Archive = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    filings: makeFilings(FIRST_DAY, LAST_DAY),
    unindexed: [],
    broken: true,
    faults: { cutAnswers: 0, doubles: new Set() },
    close: () => server.close().closeAllConnections(),
  };
  return archive;
}
