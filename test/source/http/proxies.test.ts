import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { json, serve, status } from '../../support/server.js';
import { clientAt, listen, proxyTo, times } from './support.js';

const deadProxy = async () => `http://127.0.0.1:${await listen(createServer((socket) => socket.destroy()))}`;

describe.each([undefined, 'chrome'])('with impersonate: %s', (impersonate) => {
  test('a pool rotates, rests a dead and a banned member, and tries them again later', async () => {
    const site = await serve(() => json([]));
    const [banned, one, two] = [
      await proxyTo(site.url, { refuse: () => 403 }),
      await proxyTo(site.url),
      await proxyTo(site.url),
    ];
    const proxies = [await deadProxy(), banned.url, one.url, two.url];
    const { get, clock, logs } = clientAt(site.url, { impersonate, proxies, retries: 0, robots: 'ignore' });
    for (const _ of times(10, String)) await get();
    expect([banned, one, two].map(({ seen }) => seen.length)).toEqual([1, 5, 5]);
    expect(site.requests).toHaveLength(10);
    expect(logs.filter(({ level }) => level === 'info')).toHaveLength(2);
    await clock.sleep(5 * 60_000);
    await get();
    expect(banned.seen).toHaveLength(2);
  });

  test('a pool of dead members halts, and nothing goes around it', async () => {
    const site = await serve(() => json([]));
    const { failure, clients } = clientAt(site.url, { impersonate, proxies: [await deadProxy(), await deadProxy()] });
    expect(await failure()).toMatchObject({
      message: expect.stringContaining('no proxy of http.proxies is left'),
      details: { halts: true },
    });
    expect([site.requests.length, clients.requests()]).toEqual([0, 0]);
  });

  test('a proxy gets its login, and one that refuses a tunnel for lack of it is named', async () => {
    const site = await serve(() => json([]));
    const refuse = ({ headers }) => (headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}` ? 0 : 407);
    const proxy = await proxyTo(site.url, { refuse });
    expect(await clientAt(site.url, { impersonate, proxies: [proxy.url.replace('//', '//me:p%40ss@')] }).get()).toBe(
      '[]',
    );
    const error = await clientAt(site.url.replace('http', 'https'), { impersonate, proxies: [proxy.url] }).failure();
    expect(error).toMatchObject({ kind: 'blocked', message: expect.stringContaining('proxy wants a login') });
  });

  test('loopback does not go through HTTP_PROXY', async () => {
    const site = await serve(() => json([]));
    const proxy = await proxyTo(site.url);
    for (const name of ['HTTP_PROXY', 'http_proxy']) vi.stubEnv(name, proxy.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    await clientAt(site.url, { impersonate }, { env: { HTTP_PROXY: proxy.url } }).get();
    expect(proxy.seen).toEqual([]);
  });
});

test('one refused URL does not use up the pool, but refusals of everything do', async () => {
  const site = await serve(({ path }) => (path === '/closed' ? status(403) : json([])));
  const { get, failure } = clientAt(site.url, {
    proxies: [(await proxyTo(site.url)).url, (await proxyTo(site.url)).url],
  });
  expect((await failure('/closed')).details).toEqual({ status: 403 });
  await Promise.all([get(), get()]);
  for (const _ of times(3, String)) await failure('/closed');
  expect(await failure()).toMatchObject({ kind: 'blocked', details: { halts: true } });
});

test('a member that never answers is rested', async () => {
  const site = await serve(() => json([]));
  const silent = `http://127.0.0.1:${await listen(createServer())}`;
  const { get, logs } = clientAt(site.url, {
    proxies: [silent, (await proxyTo(site.url)).url],
    timeout: '500ms',
    robots: 'ignore',
  });
  for (const _ of times(4, String)) await get();
  expect(logs.filter(({ message }) => /again: timed out/.test(message))).toHaveLength(2);
});

test('HTTP_PROXY carries other hosts', async () => {
  const site = await serve(() => json([]));
  const proxy = await proxyTo(site.url);
  await clientAt('http://archive.test', {}, { env: { HTTP_PROXY: proxy.url } }).get();
  expect(site.requests[0].headers.host).toBe('archive.test');
});

test('links and redirects go through the rule for addresses', async () => {
  const site = await serve(() => status(302, { location: 'http://inner.test/' }));
  const proxy = await proxyTo(site.url);
  const resolve = async (name) => [name === 'inner.test' ? '10.0.0.1' : '203.0.113.5'];
  const { failure } = clientAt('http://archive.test', { proxies: [proxy.url] }, { resolve });
  expect((await failure()).message).toContain('private address');
  expect((await failure('http://inner.test/', { foundAt: 'http://archive.test/' })).message).toContain(
    'private address',
  );
  expect(proxy.seen.map(({ url }) => url)).toEqual(['http://archive.test/api']);
});

test.each([[['ftp://me:sw0rd@127.0.0.1']], [['']]])('the pool %j is refused', (proxies) => {
  expect(() => clientAt('http://127.0.0.1', { proxies })).toThrow(/^Source "archive", http\.proxies(?!.*sw0rd)/);
});
