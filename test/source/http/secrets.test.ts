import { expect, test } from 'vitest';
import { configOf, datasetOf, sourceAt } from '../../support/config.js';
import { json, serve, status } from '../../support/server.js';
import { clientAt } from './support.js';

const KEY = 'Zq81mXw47Lp02Rvt';
const SITE = 'https://example.org';
const API = `${SITE}/api?from={from}&to={to}`;
const secretsOf = (source, env = {}) => datasetOf(configOf(sourceAt(SITE, source)), env);

test.each([
  { url_template: `${API}&api_key=${KEY}` },
  { url_template: `${API}&key=${KEY}` },
  { url_template: `${API}&subscription-key=${KEY}` },
  { url_template: `${API}&k=\${MY_KEY}` },
  { url_template: `${SITE}/\${MY_KEY}/api?from={from}&to={to}` },
  { url_template: `https://me@example.org:${KEY}@example.org/api?from={from}&to={to}` },
  { body: { login: { accessToken: KEY } } },
  { form: { password: KEY } },
  { count: { url_template: `${SITE}/count?apikey=${KEY}` } },
  { detail: { url_template: `${SITE}/item/{id}?token=${KEY}`, map: { more: 'more' } } },
  { pagination: { next: 'next', next_url_template: `${SITE}/next?c={cursor}&api_key=${KEY}` } },
  { http: { warm_up: `${SITE}/?access_token=${KEY}` } },
  { http: { headers: { Authorization: `Token ${KEY}` } } },
  { http: { headers: { Cookie: `lang=en; id=${KEY}` } } },
  { http: { auth: { type: 'basic', username: KEY, password: '' } } },
])('the key in %j is taken out of messages and records', (source) => {
  const { redact, redactCredentials } = secretsOf(source, { MY_KEY: KEY });
  expect(redact(`bad key ${KEY}`)).toMatch(/^bad key (\[secret\]|\$\{MY_KEY\})$/);
  expect(redactCredentials(`/item/1?x=${KEY}`)).toBe('/item/1?x=[secret]');
});

test.each([
  ['RELIANCE', { url_template: `${API}&symbol=\${VALUE}` }],
  ['example.org', { url_template: 'https://${VALUE}/api?from={from}&to={to}' }],
  ['US0378331005', { url_template: `${API}&isin={isin}`, partitions: { isin: ['${VALUE}'] } }],
  ['50c9509d-22c7-4a22-a47d-8c48425ef4a7', { url_template: `${API}&datasetKey=\${VALUE}` }],
  ['population', { url_template: `${API}&key=population` }],
  [`0x${'a1'.repeat(20)}`, { url_template: `${API}&token=\${VALUE}` }],
  ['me@example.org', { http: { auth: { type: 'api_key', query: 'mailto', value: '${VALUE}' } } }],
  ['password', { http: { auth: { type: 'basic', username: 'me', password: '${VALUE}' } } }],
])('records keep the ordinary value %s', (value, source) => {
  expect(secretsOf(source, { VALUE: value }).redactCredentials(`about ${value}`)).toBe(`about ${value}`);
});

test('a password in a URL may have an @ in it', () => {
  const url = 'https://me:open@sesame@example.org/api';
  expect(secretsOf({ url_template: url }).redact(url)).toBe('https://[secret]@example.org/api');
});

test('a key that is a common word is taken out of records only after its name', () => {
  const { redactCredentials } = secretsOf({ url_template: `${API}&apikey=demo` });
  expect(redactCredentials('a demo at /q?apikey=demo')).toBe('a demo at /q?apikey=[secret]');
});

test('a key in a link that the source gave, or in a config that does not load, is in no message', () => {
  expect(secretsOf({}).redact(`${SITE}/p?page=2&access_token=${KEY}`)).toBe(`${SITE}/p?page=2&access_token=[secret]`);
  expect(() => secretsOf({ url_template: `example.org/?api_key=${KEY}` })).toThrow('api_key=[secret]');
});

async function redirected(query, env) {
  const other = await serve(() => json([]));
  const site = await serve(({ url }) => status(302, { location: other.url + url }));
  const source = { url_template: `${site.url}/api?from={from}&to={to}&${query}` };
  const client = clientAt(site.url, {}, { env, source });
  return { ...client, other, path: `/api?${client.dataset.sources[0].url_template.split('{to}&')[1]}` };
}

test.each(['k=${KEY}', 'filter=user:${KEY}', `api_key=${KEY}`, 'api_key=demo'])(
  '%s does not follow a redirect to another origin, and an ordinary variable does',
  async (pair) => {
    const { get, other, path } = await redirected(`symbol=\${SYMBOL}&${pair}`, { KEY, SYMBOL: 'RELIANCE' });
    await get(path);
    expect(other.requests.map(({ url }) => url)).toEqual(['/api?symbol=RELIANCE']);
  },
);

test('a variable that may be a key or a filter stops the redirect', async () => {
  const { failure, other, path } = await redirected('p=${PARTNER}', { PARTNER: KEY });
  expect((await failure(path)).message).toMatch(/parameter p .* put it in url_template/);
  expect(other.requests).toEqual([]);
});

test('a key that the config writes into the URL of another origin is sent there', async () => {
  const other = await serve(() => json([]));
  const detail = { url_template: `${other.url}/item/{id}?api_key=${KEY}`, map: { more: 'more' } };
  await clientAt(SITE, {}, { source: { detail } }).get(`${other.url}/item/1?api_key=${KEY}`);
  expect(other.requests[0].query).toEqual({ api_key: KEY });
});
