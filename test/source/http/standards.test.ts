import net from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Failure } from '../../../src/core/failure.js';
import { json, reply, serve, status } from '../../support/server.js';
import { clientAt } from './support.js';

test.each([
  ['/%7Eme/', '/~me/a', false],
  ['/~me/', '/%7eme/a', false],
  ['/%62%61%7a', '/baz', false],
  ['/größe', '/gr%c3%b6%c3%9fe', false],
  ['/api?filter[a]', '/api?filter[a]=1', false],
  ['/go?to=https://a.b', '/go?to=https%3A%2F%2Fa.b', false],
  ['/file-%2A', '/file-*', false],
  ['/*.json$', '/a.json', false],
  ['/*.json$', '/a.jsonl', true],
  ['/a%2Fb', '/a/b', true],
])('robots.txt that disallows %s allows %s: %s', async (rule, path, allowed) => {
  const site = await serve(() => json([]), { robots: reply(`User-agent: *\r\nDisallow: ${rule} # why`, 'text/plain') });
  const outcome = await clientAt(site.url)
    .get(path)
    .catch(({ kind }) => kind);
  expect(outcome).toBe(allowed ? '[]' : 'blocked');
});

test.each([
  ['form-encoded', 'my%3Aapp:a%2Bb+c', 1],
  ['unencoded', 'my:app:a+b c', 3],
])('an OAuth server that takes %s Basic credentials gets them', async (_, login, logins) => {
  const site = await serve(({ path, headers }) => {
    if (path !== '/token') return json([]);
    return headers.authorization === `Basic ${btoa(login)}` ? json({ access_token: 'token-81723' }) : status(401);
  });
  const auth = { type: 'oauth2', token_url: `${site.url}/token`, client_id: 'my:app', client_secret: 'a+b c' };
  const { get, dataset } = clientAt(site.url, { auth });
  await get();
  expect(site.requests.filter(({ path }) => path === '/token')).toHaveLength(logins);
  expect(dataset.redactCredentials('/item?t=token-81723')).toBe('/item?t=[secret]');
});

test('each address of a host gets three seconds to connect', async () => {
  const site = await serve(() => json([]));
  const connect = vi.spyOn(net, 'connect');
  onTestFinished(() => connect.mockRestore());
  await clientAt(site.url).get();
  expect(connect).toHaveBeenCalledWith(expect.objectContaining({ autoSelectFamilyAttemptTimeout: 3000 }));
});

test.each([
  [405, { server: 'cloudflare' }],
  [403, { 'cf-ray': '1-VIE' }],
])('a %i with %j names impersonate, also after good answers', async (code, headers) => {
  const site = await serve(({ path }) => (path === '/good' ? json([]) : status(code, headers)));
  const { get, failure } = clientAt(site.url);
  expect((await failure()).message).toContain('http.impersonate: chrome');
  await get('/good');
  expect((await failure()).message).toContain('http.impersonate: chrome');
});

test("the count of tries stays out of the source's words", async () => {
  const site = await serve(() => json([]));
  const { client, requestOf } = clientAt(site.url, { retries: 3 });
  const says = 'the source says: "Too busy. Try later."';
  const read = () => Promise.reject(new Failure('failed', says, { retryable: true }));
  await expect(client.fetch(requestOf('/api'), read)).rejects.toThrow(`after 4 tries: ${says}`);
});
