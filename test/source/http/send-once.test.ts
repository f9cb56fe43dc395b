import { expect, test } from 'vitest';
import { Failure } from '../../../src/core/failure.js';
import { json, serve, status } from '../../support/server.js';
import { clientAt, proxyTo } from './support.js';

const once = { sendOnce: true };

test.each([
  ['a reset', (response) => response.destroy()],
  ['a 504', status(504)],
  ['a 429', status(429, { 'retry-after': '1' })],
  ['a 404', status(404)],
  ['a 202', json([], 202)],
])('after %s on a kept connection, the request is not sent again', async (_, answer) => {
  const site = await serve(({ path }) => (path === '/first' ? json([]) : answer));
  const { get, failure } = clientAt(site.url, { retries: 3 });
  await get('/first');
  expect((await failure('/scroll', once)).details.retryable).toBe(true);
  expect(site.requests.map(({ path }) => path)).toEqual(['/first', '/scroll']);
});

test('a body that cannot be read is not asked for again', async () => {
  const site = await serve(() => json([]));
  const { client, requestOf } = clientAt(site.url);
  const unreadable = () => Promise.reject(new Failure('failed', 'not JSON', { retryable: true }));
  await expect(client.fetch(requestOf('/scroll', once), unreadable)).rejects.toThrow('not JSON');
  expect(site.requests).toHaveLength(1);
});

test('a refusal renews the session, for the next request only', async () => {
  const site = await serve(({ path }) => (path === '/home' ? json([]) : status(401)));
  const { failure } = clientAt(site.url, { warm_up: `${site.url}/home` });
  expect((await failure('/scroll', once)).details.retryable).toBe(true);
  expect(site.requests.map(({ path }) => path)).toEqual(['/home', '/scroll', '/home']);
});

test('a refusal is not tried through the next proxy', async () => {
  const site = await serve(() => status(403));
  const proxies = [(await proxyTo(site.url)).url, (await proxyTo(site.url)).url];
  await clientAt(site.url, { proxies }).failure('/scroll', once);
  expect(site.requests).toHaveLength(1);
});
