import { createServer } from 'node:net';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../../src/core/clock.js';
import { Failure } from '../../../src/core/failure.js';
import { json, reply, serve, status } from '../../support/server.js';
import { clientAt, listen, times } from './support.js';

const TEXT = times(2000, (i) => `{"id":${i}}\n`).join('');
const encoded = (body, encoding) => reply(body, 'text/plain', 200, { 'content-encoding': encoding });
const drip = (response) => {
  response.writeHead(200).write('[');
  const timer = setInterval(() => response.write(' '), 10);
  response.on('close', () => clearInterval(timer));
};

describe.each([undefined, 'chrome'])('with impersonate: %s', (impersonate) => {
  const answering = async (answer, http = {}) => {
    const site = await serve(answer);
    return { site, ...clientAt(site.url, { impersonate, ...http }) };
  };

  describe.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('%s', (name, compress) => {
    test('is undone', async () => {
      expect(await (await answering(() => encoded(compress(TEXT), name))).get()).toBe(TEXT);
    });

    test.each([2, 40])('that lacks its last %i bytes is retried, and fails', async (bytes) => {
      const { failure, site } = await answering(() => encoded(compress(TEXT).subarray(0, -bytes), name));
      expect((await failure()).kind).toBe('failed');
      expect(site.requests).toHaveLength(2);
    });

    test('is held to max_body', async () => {
      const { failure, site } = await answering(() => encoded(compress(Buffer.alloc(2 << 20)), name), {
        max_body: '100KB',
      });
      expect(await failure()).toMatchObject({
        kind: 'too_large',
        message: expect.stringContaining('max_body (100KB)'),
      });
      expect(site.requests).toHaveLength(1);
    });
  });

  test.each([
    ['a reset', (response) => response.destroy()],
    ['a chunked body cut short', (response) => response.writeHead(200).write('a\n', () => response.destroy())],
    [
      'a body short of its length',
      (response) => response.writeHead(200, { 'content-length': 99 }).write('a\n', () => response.socket.end()),
    ],
    ['a 502', status(502)],
  ])('%s is tried again', async (_, fault) => {
    const { get, site, clients } = await answering(() =>
      site.requests.length === 1 ? fault : reply(TEXT, 'text/plain'),
    );
    expect(await get()).toBe(TEXT);
    expect(clients.requests()).toBe(2);
  });

  test.each([
    [true, 2],
    [false, 1],
  ])('an endless drip times out; retryTimeouts: %s', async (retryTimeouts, tries) => {
    const { failure, clients } = await answering(() => drip, { timeout: '400ms', robots: 'ignore' });
    expect(await failure('/api', { retryTimeouts })).toMatchObject({
      kind: 'timeout',
      message: expect.stringMatching(/^timed out/),
    });
    expect(clients.requests()).toBe(tries);
  });

  test('redirects are counted, keep cookies, and turn a POST into a GET as browsers do', async () => {
    const steps = {
      '/a': status(307, { location: '/b', 'set-cookie': ['x=1', 'y=2'] }),
      '/b': status(303, { location: 'c' }),
    };
    const { client, clients, site, requestOf } = await answering(({ path }) => steps[path] ?? json([]));
    const request = requestOf('/a', { method: 'POST', body: { contentType: 'text/plain', text: 'é' } });
    expect(await client.fetch(request, ({ url }) => url)).toBe(`${site.url}/c`);
    expect(site.requests.map(({ method, body, headers }) => [method, body, headers.cookie])).toEqual([
      ['POST', 'é', undefined],
      ['POST', 'é', 'x=1; y=2'],
      ['GET', '', 'x=1; y=2'],
    ]);
    expect(clients.requests()).toBe(3);
  });

  test('a refused connection is named, and is no request', async () => {
    const server = createServer();
    const url = `http://127.0.0.1:${await listen(server)}`;
    server.close();
    const { failure, clients } = clientAt(url, { impersonate, robots: 'ignore' });
    expect((await failure()).message).toMatch(/^after 2 tries: .*refused the connection/);
    expect(clients.requests()).toBe(0);
  });
});

test.each([
  ['deflate', deflateRawSync(TEXT)],
  ['gzip, br', brotliCompressSync(gzipSync(TEXT))],
  ['identity', TEXT],
])('Content-Encoding: %s is read', async (name, body) => {
  expect(await clientAt((await serve(() => encoded(body, name))).url).get()).toBe(TEXT);
});

test('a plain body may reach max_body but not pass it', async () => {
  const site = await serve(({ query }) => reply('x'.repeat(Number(query.n)), 'text/plain'));
  const { get, failure, dataset } = clientAt(site.url, { max_body: '1KB' });
  const limit = dataset.sources[0].http.max_body;
  expect(await get(`/?n=${limit}`)).toHaveLength(limit);
  expect((await failure(`/?n=${limit + 1}`)).kind).toBe('too_large');
});

test('time spent in the queue is not part of the timeout', async () => {
  const site = await serve(() => json([]));
  const { get } = clientAt(site.url, { delay: '600ms', timeout: '1s', retries: 0 }, { clock: systemClock() });
  expect(await Promise.all(times(3, () => get()))).toEqual(['[]', '[]', '[]']);
});

test.each([400, 404, 410, 422, 501])('a %i is not tried again', async (code) => {
  const site = await serve(() => status(code));
  expect(await clientAt(site.url).failure()).toMatchObject({ kind: 'failed', details: { status: code } });
  expect(site.requests).toHaveLength(1);
});

test('a status that the caller takes goes to the reader', async () => {
  expect(await clientAt((await serve(() => status(403))).url).get('/', { answers: [403] })).toBe('status 403');
});

test('a body that the reader turns down is asked for again', async () => {
  const site = await serve(() => json(site.requests.length));
  const { client, requestOf } = clientAt(site.url);
  const read = ({ body }) => {
    if (String(body) === '1') throw new Failure('failed', 'no records', { retryable: true });
    return String(body);
  };
  expect(await client.fetch(requestOf('/'), read)).toBe('2');
});

test('a redirect loop ends', async () => {
  const site = await serve(() => status(302, { location: '/api' }));
  expect((await clientAt(site.url).failure()).message).toMatch(/redirects, likely a loop/);
  expect(site.requests).toHaveLength(11);
});

test('an excerpt is one short line without control characters, and has no part of a secret', async () => {
  const site = await serve(() =>
    reply(`\x1b[31m\r\n\u202e${'x'.repeat(147)} swordfish-9981 ${'y'.repeat(999)}`, 'text/plain', 400),
  );
  const { message } = await clientAt(site.url, { auth: { type: 'bearer', token: 'swordfish-9981' } }).failure();
  expect(message).toMatch(/^HTTP 400: \[31m x{147} \[secret…$/);
});
