import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import yazl from 'yazl';
import { createSizeCheck, sizeLimitsOf, tooLarge } from '../../src/source/large/size-limits.js';
import { Spool } from '../../src/source/large/spool.js';
import { readAnswer } from '../../src/source/read-answer.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { reply, serve } from '../support/server.js';
import { collectFrom, JANUARY, range, readWindow, targetOf } from '../support/target.js';

// Few long rows make a body that is over the 4 MB of a small one, and quick to read.
const IDS = range(90);
const NOTE = randomBytes(600).toString('hex').repeat(40);
const LINES = IDS.map(
  (id) => `{"id":${id},"day":"2020-01-15","note":"${NOTE}${randomBytes(900).toString('hex')}"}\n`,
).join('');
const CSV = `id,day,note\n${IDS.map((id) => `${id},2020-01-15,${NOTE}\n`).join('')}`;
const GZIP = gzipSync(LINES, { level: 1 });
const JSONL = 'application/x-ndjson';

const collect = (handle, options = {}) => collectFrom(handle, { records: undefined, ...options });
const folder = () => mkdtempSync(join(inject('scratch'), 'large-'));

function useTemporaryFolder(path) {
  vi.stubEnv('TMPDIR', path);
  onTestFinished(() => void vi.unstubAllEnvs());
}

function zipOf(files) {
  const zip = new yazl.ZipFile();
  for (const [name, text] of Object.entries(files)) zip.addBuffer(Buffer.from(text), name, { compress: name > 'b' });
  zip.end();
  return buffer(zip.outputStream);
}

async function partsFrom(answer, options) {
  const site = await serve(() => answer);
  const { opened, partition } = targetOf(datasetOf(configOf(sourceAt(site.url, { records: undefined, ...options }))));
  const parts = [];
  const append = (rows, continues) => void parts.push({ size: rows.length, continues });
  return { ...(await readAnswer(opened, { span: JANUARY, partition }, { append, restart() {} })), parts };
}

describe('a large answer', () => {
  test.each([
    ['CSV', () => reply(CSV, 'text/csv'), {}],
    ['JSON Lines with a content encoding', () => reply(GZIP, JSONL, 200, { 'content-encoding': 'gzip' }), {}],
    [
      'a body that ends with its connection',
      () => (response) => response.socket.end(`HTTP/1.1 200 OK\r\n\r\n${LINES}`),
      { format: 'jsonl' },
    ],
    ['a gzip file', () => reply(GZIP, 'application/gzip'), { unpack: 'gzip', format: 'jsonl' }],
  ])('comes as parts of one page: %s', async (_, answer, options) => {
    const { failure, pages, parts } = await partsFrom(answer(), options);
    expect([failure, pages.map(({ rows }) => rows)]).toEqual([null, [90]]);
    expect(Math.max(...parts.map(({ size }) => size))).toBeLessThan(10);
    expect(parts.map(({ continues }) => continues === true)).toEqual(parts.map((_, index) => index > 0));
  });

  test('in a ZIP file gives the members that match, unless one is damaged', async () => {
    const zip = await zipOf({ 'a.jsonl': LINES, 'readme.txt': 'hello', 'b.jsonl': '{"id":91}' });
    const from = (body) =>
      collect(() => reply(body, 'application/zip'), { unpack: 'zip', entry: '*.jsonl', http: { retries: 0 } });
    expect((await from(zip)).ids).toEqual(range(91));
    expect((await from(zip.subarray(0, -30))).failure.message).toMatch(/ZIP file is damaged or cut off/);
    zip[1_000_000] ^= 1;
    expect(await from(zip)).toMatchObject({
      rows: [],
      failure: { message: expect.stringContaining('a.jsonl fails its checksum') },
    });
  });

  test.each([
    ['half a record', reply(LINES.slice(0, -9), JSONL), {}, /line 90 is not JSON, or is cut off/],
    ['an error at its end', reply(`${LINES}{"error":"busy"}`, JSONL), { error: 'error' }, /reports an error: busy/],
    ['a cut gzip file', reply(GZIP.subarray(0, -4), JSONL), { unpack: 'gzip' }, /gzip file is damaged or cut off/],
    [
      'a lost connection',
      (response) => response.writeHead(200, { 'content-type': JSONL }).write(LINES, () => response.destroy()),
      {},
      /closed the connection/,
    ],
  ])('with %s is tried again, and leaves no rows', async (_, answer, options, reason) => {
    const { failure, rows, requests } = await collect(() => answer, options);
    expect([rows, requests.length]).toEqual([[], 2]);
    expect(failure.message).toMatch(reason);
  });

  test('that is whole at the second try has each row once, and its total', async () => {
    const bodies = [LINES.slice(0, -9), `${LINES}{"id":91,"count":91}`];
    const { ids, pages, total, target } = await collect(
      () => reply(bodies.length > 1 ? bodies.shift() : bodies[0], JSONL),
      { total: 'count' },
    );
    expect([ids, pages.length, total]).toEqual([range(91), 1, 91]);
    expect(await target.opened.count({ span: JANUARY, partition: target.partition })).toBe(91);
  });

  test('is held to a max_body that the config sets', async () => {
    const http = { max_body: '4200KB' };
    for (const [body, unpack] of [[LINES], [GZIP, 'gzip']]) {
      const { failure, rows } = await collect(() => reply(body, JSONL), { http, unpack });
      expect([failure.kind, rows]).toEqual(['too_large', []]);
    }
  });

  test('that stalls times out', async () => {
    const stall = (response) => response.writeHead(200, { 'content-type': JSONL }).write(LINES);
    expect((await collect(() => stall, { http: { timeout: '300ms', retries: 0 } })).failure.kind).toBe('timeout');
  });

  test('is held in memory where no temporary file can be made', async () => {
    useTemporaryFolder(join(folder(), 'missing'));
    expect((await collect(() => reply(LINES, JSONL))).ids).toEqual(IDS);
  });
});

test('by default, only a bomb, an endless line or an endless body is refused', () => {
  const limits = sizeLimitsOf(datasetOf(configOf(sourceAt('http://localhost'))).sources[0]);
  const megabytesTaken = (line, expansion) => {
    const check = createSizeCheck(limits, limits.unannounced, tooLarge);
    const chunk = Buffer.alloc(1 << 20, line);
    for (let taken = 0; ; taken++) {
      try {
        check(chunk, ((taken + 1) * chunk.length) / expansion);
      } catch ({ message }) {
        return [taken, message];
      }
    }
  };
  expect(megabytesTaken('1,2\n', 50)).toEqual([8192, 'the answer is larger than max_body (8GB)']);
  expect(megabytesTaken('1,2\n', 900)).toEqual([256, expect.stringContaining('over 200 times its size')]);
  expect(megabytesTaken('x', 1)).toEqual([256, 'the answer has a line of over 256MB']);
});

test('the temporary file has no name, gives any range back, and is refused where it cannot fit', async () => {
  const path = folder();
  useTemporaryFolder(path);
  const spool = new Spool();
  onTestFinished(() => spool.close());
  await expect(spool.open(2 ** 52)).rejects.toThrow(`no room for the answer in ${path}`);
  const file = await spool.open(0);
  const bytes = randomBytes(100);
  for (const at of [0, 25, 50, 75]) await file.append(bytes.subarray(at, at + 25));
  expect([readdirSync(path), await file.read(7, 93)]).toEqual([[], bytes.subarray(7, 93)]);
});

describe('large files on disk', () => {
  function targetWith(files) {
    const path = folder();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
    return { path, ...targetOf(datasetOf(configOf({ name: 'files', path: join(path, '*.jsonl') }))) };
  }

  test('are a page each, and a broken one leaves only the rows of those before it', async () => {
    const target = targetWith({ 'a.jsonl': '{"id":0}', 'b.jsonl': LINES, 'c.jsonl': LINES.slice(0, -9) });
    const { pages, rows, failure } = await readWindow(target, { span: null });
    expect([pages.map(({ rows }) => rows), rows.length]).toEqual([[1, 90], 91]);
    expect(failure.message).toMatch(/c\.jsonl: line 90 is not JSON/);
  });

  test('fail if they change while they are read', async () => {
    const { path, opened, partition } = targetWith({ 'a.jsonl': LINES });
    const sink = { append: () => appendFileSync(join(path, 'a.jsonl'), '{"id":0}\n'), restart() {} };
    const { failure } = await readAnswer(opened, { span: null, partition }, sink);
    expect(failure.message).toMatch(/a\.jsonl: it changed while it was read/);
  });
});
