// Holds the reading in parts to the reading of a whole body, wherever the chunks end.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../src/core/failure.js';
import { readParts } from '../../src/source/large/read-parts.js';
import { sizeLimitsOf } from '../../src/source/large/size-limits.js';
import { ONLY_PAGE, readPage } from '../../src/source/read-page.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

const RUNS = { seed: Number(process.env.SEED ?? 17), numRuns: Number(process.env.RUNS ?? 200) };

function endpointOf(options) {
  const dataset = datasetOf(configOf(sourceAt('http://localhost', { records: undefined, ...options })));
  return { dataset, source: dataset.sources[0] };
}

async function outcomeOf(read) {
  try {
    const pages = await read();
    const { total, cut, garbled } = pages.at(-1);
    const records = pages.flatMap(({ entries }) => entries.map((entry) => [entry.raw(), entry.isFilteredOut]));
    return { records, total, cut, garbled };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { failure: error.message, isRetried: error.details.retryable };
  }
}

async function bothWays(endpoint, body, sizes, limits = {}) {
  const answer = { url: 'http://localhost/api', status: 200, headers: {}, body };
  async function* chunks() {
    for (let at = 0, turn = 0; at < body.length; at += sizes[turn++ % sizes.length])
      yield body.subarray(at, at + sizes[turn % sizes.length]);
  }
  const whole = await outcomeOf(async () => [await readPage(endpoint, answer, ONLY_PAGE)]);
  const inParts = await outcomeOf(async () => {
    const parts = [];
    const members = [{ name: 'api', bytes: body, chunks }];
    for await (const part of readParts(endpoint, answer, members, { ...sizeLimitsOf(endpoint.source), ...limits }))
      parts.push(part);
    return parts;
  });
  return { whole, inParts };
}

const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 5 });
const lineBreak = fc.constantFrom('\n', '\r\n', '\r');
const often = (usual, rare) => fc.oneof({ weight: 12, arbitrary: usual }, { weight: 1, arbitrary: rare });
const lostBytes = often(fc.constant(0), fc.nat(20));

const CSV_SOURCES = [
  {},
  { csv: { quote: false } },
  { csv: { quote: "'" } },
  { csv: { columns: ['id', 'day', 'name', 'note'], skip_after_header: 1 } },
  { encoding: 'shift_jis' },
  { total: 'id', cut: '-1.note' },
  { error: '-1.note' },
  { empty: { path: 'id', equals: '0' } },
  { map: { id: '$index', day: 'day' } },
].map((options) => endpointOf({ format: 'csv', ...options }));

const cell = fc.constantFrom('a', '', 'é😀', '"b|c"', '"d¶e"', '"f""g"', ' "h"', '"i', 'j"', '"k" l', "'m|n'", '"¶¶"');
const csvRow = often(
  fc.tuple(fc.nat(9), cell, cell).map(([id, name, note]) => `${id}|2020-01-15|${name}|${note}`),
  fc.constantFrom('', '|||', 'id|day|name|note', '7|2020-01-15', 'Total', '1|2|3|4|5', '  '),
);
const csvText = fc
  .tuple(
    fc.constantFrom('', '', 'Report¶¶', '# 5" wide¶# "a"¶'),
    fc.array(csvRow, { maxLength: 10 }),
    fc.constantFrom(',', ';', '\t'),
    lineBreak,
    fc.constantFrom('¶', ''),
  )
  .map(([top, rows, separator, end, last]) =>
    `${top}${['id|day|name|note', ...rows].join('¶')}${last}`.replaceAll('|', separator).replaceAll('¶', end),
  );
const spellings = fc.constantFrom(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
);

/** Of several faults, the whole reading names one of the charset or of quoting first, and the other the first in the file. */
function expectSame({ whole, inParts }) {
  const mayDiffer = /not valid|has a quote/.test(whole.failure) && /^CSV row|^line|would skip/.test(inParts.failure);
  if (!mayDiffer) expect(inParts).toEqual(whole);
}

test('CSV gives the same in parts as whole', async () => {
  let withRecords = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.nat(CSV_SOURCES.length - 1),
      csvText,
      spellings,
      lostBytes,
      sizes,
      async (at, text, spell, lost, sizes) => {
        const body = spell(text);
        const outcomes = await bothWays(CSV_SOURCES[at], body.subarray(0, body.length - lost), sizes);
        expectSame(outcomes);
        if (outcomes.whole.records?.length) withRecords++;
      },
    ),
    RUNS,
  );
  expect(withRecords).toBeGreaterThan(RUNS.numRuns / 5);
}, 0);

const JSONL_SOURCES = [
  {},
  { records: 'data' },
  { records: 'data[id=1]', map: { id: '$index', day: '../day' } },
  { records: 'data', error: 'error', total: 'count', total_is: 'estimate' },
  { error: 'error', total: 'count', cut: 'more' },
  { total: '-1.id', cut: { path: 'id', less_than: 'count' } },
].map((options) => endpointOf({ format: 'jsonl', ...options }));

const jsonLine = often(
  fc.nat(3).map((id) => `{"id":${id},"day":"é😀","data":[{"id":${id}},{"id":1.00000000000000000001}]}`),
  fc.constantFrom('', ' ', '{"error":"busy"}', '{"count":7,"data":[]}', '{"more":true,"data":[]}', '{"id":', 'null'),
);

test('JSON Lines give the same in parts as whole', async () => {
  const text = fc.tuple(fc.array(jsonLine, { maxLength: 12 }), lineBreak).map(([lines, end]) => lines.join(end));
  await fc.assert(
    fc.asyncProperty(
      fc.nat(JSONL_SOURCES.length - 1),
      text,
      spellings,
      lostBytes,
      sizes,
      async (at, text, spell, lost, sizes) => {
        const body = spell(text);
        expectSame(await bothWays(JSONL_SOURCES[at], body.subarray(0, body.length - lost), sizes));
      },
    ),
    RUNS,
  );
}, 0);

test('a stray quote with megabytes of rows below it is text, and those rows are not held', async () => {
  const body = Buffer.from(
    `id\tday\tname\n1\t2020-01-15\t"Weird\n${`2\t2020-01-15\t${'x'.repeat(5000)}\n`.repeat(480)}`,
  );
  const { inParts } = await bothWays(CSV_SOURCES[0], body, [100_000], { row: 2_200_000 });
  expect([inParts.records.length, inParts.records[0][0].name]).toEqual([481, '"Weird']);
});

test.each([0, 2])('a quoted cell without an end is refused at the limit for a row (source %i)', async (at) => {
  const quote = CSV_SOURCES[at].source.csv?.quote ?? '"';
  const body = Buffer.from(`id,day,name\n1,2020-01-15,a\n2,2020-01-15,${quote}${'words\n'.repeat(500)}`);
  const { inParts } = await bothWays(CSV_SOURCES[at], body, [100], { row: 1024 });
  expect(inParts.failure).toMatch(/a quoted cell.* of over 1KB/);
});
