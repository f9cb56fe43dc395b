import { expect, test } from 'vitest';
import { UsageError } from '../../../src/core/errors.js';
import { createCredentials } from '../../../src/source/http/credentials.js';
import { configOf, datasetOf, sourceAt } from '../../support/config.js';
import { json, reply, serve, status } from '../../support/server.js';
import { clientAt, times } from './support.js';

const env = { SECRET: 'sw0rd/fish', EMPTY: '' };
const inQuery = { type: 'api_key', query: 'k', value: '${SECRET}' };

test.each([
  [{ type: 'bearer', token: '${SECRET}' }, { headers: { authorization: 'Bearer sw0rd/fish' } }],
  [
    { type: 'basic', username: 'me', password: '${SECRET}' },
    { headers: { authorization: `Basic ${btoa('me:sw0rd/fish')}` } },
  ],
  [{ type: 'api_key', header: 'X-K', value: '${SECRET}' }, { headers: { 'x-k': 'sw0rd/fish' } }],
  [inQuery, { query: { k: 'sw0rd/fish' } }],
])('%j is sent, and shown nowhere even when echoed', async (auth, sent) => {
  const site = await serve(({ url, headers }) => json([url, headers.authorization, headers['x-k']], 500));
  const { failure, logs } = clientAt(site.url, { auth }, { env });
  const { message } = await failure();
  expect(site.requests[0]).toMatchObject(sent);
  expect(JSON.stringify([message, logs])).not.toMatch(/sw0rd|bWU6c3cw/);
});

test.each([
  ['https://{shop}.example.org', 'https://b.example.org', ['https://c.example.org', 'https://b.example.org:8443']],
  ['https://{shop}-{from:yyyy}.example.org', 'https://b-2020.example.org', ['https://b-x.example.org']],
])('the own origins of %s are those of its partitions', (site, own, others) => {
  const dataset = datasetOf(configOf(sourceAt(site, { partitions: { shop: ['a', 'B'] } })));
  const { isOwnOrigin } = createCredentials(dataset.sources[0], dataset);
  expect([own, ...others].filter((url) => isOwnOrigin(new URL(url)))).toEqual([own]);
});

test('a login in the URL is basic auth', async () => {
  const site = await serve(() => json([]));
  await clientAt(site.url.replace('//', '//me:p%40ss@')).get();
  expect(site.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test.each([
  { auth: { type: 'bearer', token: '${EMPTY}' } },
  { auth: { type: 'basic', username: '${EMPTY}', password: '${EMPTY}' } },
  { auth: { ...inQuery, value: '${EMPTY}' } },
  { headers: { Authorization: 'Bearer ${EMPTY}', 'X-K': '${EMPTY}' } },
])('%j comes out empty and is left out', async (http) => {
  const site = await serve(() => json([]));
  await clientAt(site.url, http, { env }).get();
  const [{ url, headers }] = site.requests;
  expect([url, headers.authorization, headers['x-k']]).toEqual(['/api', undefined, undefined]);
});

test.each([{ 'X-A': 'one\r\nX-B: two' }, { 'X-A': '日本' }, { 'X A': 'one' }])(
  'the header %j is refused',
  (headers) => {
    const make = () => clientAt('http://127.0.0.1', { headers });
    expect(make).toThrow(UsageError);
    expect(make).toThrow(/http\.headers.*X.A/);
  },
);

test('a query key is added to a link that lacks it, and the rest keeps its spelling', async () => {
  const site = await serve(() => json([]));
  const { get } = clientAt(site.url, { auth: inQuery }, { env });
  await get('/p?c=a%2cb+c&d[]=x:y', { foundAt: site.url });
  await get('/p?k=given', { foundAt: site.url });
  expect(site.requests.map(({ url }) => url)).toEqual(['/p?c=a%2cb+c&d[]=x:y&k=sw0rd%2Ffish', '/p?k=given']);
});

test.each([inQuery, { type: 'bearer', token: '${SECRET}' }, { type: 'api_key', header: 'x-k', value: '${SECRET}' }])(
  'with %j, no secret or cookie goes to another origin',
  async (auth) => {
    const other = await serve(() => json([]));
    const site = await serve(({ url }) => status(307, { location: other.url + url, 'set-cookie': 'sid=sw0rd' }));
    const headers = { 'x-mine': '${SECRET}', cookie: 'c=sw0rd', 'accept-language': 'de' };
    const { get, failure } = clientAt(site.url, { auth, headers }, { env });
    await get('/api?page=2');
    await get(`${other.url}/next`, { foundAt: `${other.url}/api` });
    await get(`${other.url}/detail`);
    const body = { contentType: 'text/plain', text: 'sw0rd/fish' };
    expect((await failure('/api', { method: 'POST', body })).message).toContain('holds a secret');
    expect(other.requests.map(({ url, headers }) => [url, headers['accept-language']])).toEqual([
      ['/api?page=2', 'de'],
      ['/next', 'de'],
      ['/detail', 'de'],
    ]);
    expect(JSON.stringify(other.requests)).not.toContain('sw0rd');
  },
);

/** Each login is good for `uses` requests. */
async function siteWithLogins(uses, grant, loginOf) {
  const used = [];
  const site = await serve((request) => {
    if (request.path === '/login') return grant(used.push(0) - 1, request);
    return used[loginOf(request.headers)]++ < uses ? json([]) : status(401);
  });
  return { site, used };
}
const cookieSite = (uses) =>
  siteWithLogins(
    uses,
    (n) => status(200, { 'set-cookie': `sid=${n}; HttpOnly` }),
    ({ cookie }) => cookie?.slice(4),
  );
const oauthAt = ({ url }) => ({
  type: 'oauth2',
  token_url: `${url}/login`,
  client_id: 'me',
  client_secret: 'sw0rd',
  scope: 'a b',
});
const token = (n) => json({ access_token: `granted-${n}`, expires_in: 100 });
const tokenOf = ({ authorization }) => authorization?.split('-')[1];

test('cookies are renewed once for all requests under way', async () => {
  const { site, used } = await cookieSite(10);
  const { get, clients } = clientAt(site.url, { warm_up: `${site.url}/login`, retries: 0 });
  await Promise.all(times(45, () => get()));
  expect(used).toHaveLength(5);
  expect(clients.requests()).toBe(site.requests.length);
});

test('a refusal that a new warm-up does not cure is a block', async () => {
  const { site } = await cookieSite(0);
  expect((await clientAt(site.url, { warm_up: `${site.url}/login` }).failure()).kind).toBe('blocked');
  expect(site.requests.map(({ path }) => path)).toEqual(['/login', '/api', '/login', '/api']);
});

test('a token is renewed when it is refused, and before it runs out', async () => {
  const { site, used } = await siteWithLogins(10, token, tokenOf);
  const { get, clock } = clientAt(site.url, { auth: oauthAt(site) });
  await Promise.all(times(25, () => get()));
  expect(used).toHaveLength(3);
  expect(site.requests[0]).toMatchObject({
    body: 'grant_type=client_credentials&scope=a+b',
    headers: { authorization: `Basic ${btoa('me:sw0rd')}` },
  });
  await clock.sleep(95_000);
  await get();
  expect(used.slice(2)).toEqual([5, 1]);
});

test('a token server may want the client secret in the body', async () => {
  const { site } = await siteWithLogins(
    1,
    (n, { body }) => (body.includes('client_secret=sw0rd') ? token(n) : status(401)),
    tokenOf,
  );
  expect(await clientAt(site.url, { auth: oauthAt(site) }).get()).toBe('[]');
});

test('a failed login halts, is not repeated, and its status is not taken for that of the page', async () => {
  const site = await serve(() => json({ error: 'invalid_client' }, 400));
  const { failure } = clientAt(site.url, { auth: oauthAt(site) });
  for (const error of [await failure(), await failure()]) {
    expect(error.message).toMatch(/OAuth login.*invalid_client.*http\.auth/);
    expect(error.details).toEqual({ halts: true });
  }
  expect(site.requests).toHaveLength(2);
});

test('tokens and cookies that a server gave out are secrets too', async () => {
  const site = await serve(({ path, headers }) =>
    path === '/login'
      ? json({ access_token: 'granted-1' }, 200, { 'set-cookie': 'sid=granted-2' })
      : reply(`${headers.authorization} ${headers.cookie}`, 'text/plain', 400),
  );
  expect((await clientAt(site.url, { auth: oauthAt(site) }).failure()).message).toBe(
    'HTTP 400: Bearer [secret] sid=[secret]',
  );
});
