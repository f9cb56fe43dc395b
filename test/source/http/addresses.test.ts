import { expect, test } from 'vitest';
import { createLinkGuard } from '../../../src/source/http/addresses.js';
import { environmentProxy } from '../../../src/source/http/environment-proxy.js';
import { onlyPublic } from '../../../src/source/http/undici-wire.js';

// Nothing here opens a socket or asks a real resolver.
const NAMES = { 'public.test': ['203.0.113.5'], 'inner.test': ['10.1.2.3'], 'mixed.test': ['203.0.113.6', '::1'] };
const guard = createLinkGuard(async (name) => NAMES[name] ?? Promise.reject(new Error('not found')));
const follow = (link, foundAt = 'https://public.test/list') => guard(new URL(link), new URL(foundAt));

test.each([
  ...[
    '127.0.0.1',
    '2130706433',
    '0x7f.1',
    '0.0.0.0',
    'localhost',
    'a.localhost.',
    '[::1]',
    '[::]',
    '[::ffff:127.0.0.1]',
  ],
  ...[
    '10.0.0.1',
    '172.31.0.1',
    '192.168.1.1',
    '100.64.0.1',
    '169.254.7.7',
    '[fe80::1]',
    '[fd00::1]',
    '[64:ff9b::10.0.0.1]',
  ],
  ...['inner.test', 'mixed.test'],
])('a public page cannot link to %s', async (host) => {
  await expect(follow(`http://${host}/`)).rejects.toThrow(
    /is not followed: it leads to a (private|loopback|link-local) address/,
  );
});

test.each(['file:///notes.txt', 'ftp://public.test/', 'data:text/plain,x', 'javascript:1'])(
  'nor to %s',
  async (link) => {
    await expect(follow(link)).rejects.toThrow('only http and https');
  },
);

test.each(['public.test', '172.32.0.1', '[2001:db8::1]', 'unknown.test'])(
  'it can link to %s, which must stay public',
  async (host) => {
    expect(await follow(`https://${host}/`)).toBe(true);
  },
);

test('a private source can link to private addresses, but not to link-local ones', async () => {
  expect(await follow('http://127.0.0.1:81/', 'http://inner.test/')).toBe(false);
  await expect(follow('http://169.254.7.7/', 'http://inner.test/')).rejects.toThrow('link-local');
});

test('a source whose name does not resolve here counts as public', async () => {
  await expect(follow('http://inner.test/', 'http://unknown.test/')).rejects.toThrow('private');
});

test('a name that has turned private by the time of connecting is refused', async () => {
  const errorFor = (address) =>
    new Promise((done) =>
      onlyPublic((_name, _options, found) => found(null, [{ address, family: 4 }]))('public.test', {}, done),
    );
  expect(await errorFor('203.0.113.5')).toBeNull();
  expect(await errorFor('10.0.0.1')).toMatchObject({ message: expect.stringContaining('private') });
});

test.each([
  ['https://a.test/', '', 'secure:1'],
  ['http://a.test/', '', 'plain:2'],
  ['http://127.0.0.1/', '', undefined],
  ['http://localhost/', '', undefined],
  ['https://a.test/', '*', undefined],
  ['https://www.a.test/', 'b.test, .A.test', undefined],
  ['https://ba.test/', 'a.test', 'secure:1'],
  ['https://a.test/', 'a.test:443', undefined],
  ['https://a.test/', 'a.test:8443', 'secure:1'],
  ['https://10.2.3.4/', '10.0.0.0/8', undefined],
])('%s with NO_PROXY=%s goes through %s', (url, NO_PROXY, proxy) => {
  expect(
    environmentProxy(new URL(url), { HTTPS_PROXY: 'http://secure:1', http_proxy: 'plain:2', NO_PROXY })?.host,
  ).toBe(proxy);
});
