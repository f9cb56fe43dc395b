import { expect, test } from 'vitest';
import { challengeIn } from '../../../src/source/http/challenge.js';
import { html, json, reply, serve, status } from '../../support/server.js';
import { clientAt } from './support.js';

const challengeOf = (body, headers = {}) => challengeIn({ url: '', status: 200, headers, body: Buffer.from(body) });

test.each([
  ['Cloudflare', '<html><title>Just a moment...</title></html>'],
  ['Cloudflare', '<html><script>window._cf_chl_opt={}</script></html>'],
  ['Akamai', '<HTML><TITLE>Access Denied</TITLE>Reference&#32;&#35;18.1</HTML>'],
  ['DataDome', `<html><script>var dd={'host':'geo.captcha-delivery.com'}</script></html>`],
  ['PerimeterX', '<html><div id="px-captcha"></div></html>'],
  ['Imperva', '<html><iframe src="/_Incapsula_Resource?x=1">Request unsuccessful.</iframe></html>'],
  ['AWS WAF', '<html><script>window.gokuProps = {}</script></html>'],
  ['captcha', '<html><h1>Are you a robot?</h1><div class="g-recaptcha"></div></html>'],
  [
    'captcha',
    '<html><title>shop.example</title><h1>shop.example</h1><p>Please verify you are human.</p><div class="h-captcha"></div></html>',
  ],
  ['access-denied', '<!doctype html><h1>Access denied</h1><p>Ask the administrator.</p>'],
])('a page of %s is named: %s', (name, body) => expect(challengeOf(body)).toContain(name));

test.each([
  '<html><title>Jobs</title><p>No jobs found.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script></html>',
  '<html><title>Contact</title><form><div class="g-recaptcha"></div></form></html>',
  '<html><script src="https://js.datadome.co/tags.js"></script><script src="/_Incapsula_Resource?SWJ=1"></script></html>',
  '<html><title>Films</title><ul><li>Access denied</li><li>Just a moment...</li><li>Verify you are human</li></ul></html>',
  '<html><title>Access denied</title><article>A novel.</article></html>',
  '<html><h1>Access denied: a history of locks</h1></html>',
  '<html><title>Reports</title><div class="card">Incapsula incident ID: 5 on checkout</div><ul><li>One</li></ul></html>',
  '{"data":[{"title":"<title>Just a moment...</title>"}]}',
  '<?xml version="1.0"?><feed><title>Access denied</title></feed>',
])('an ordinary page is none: %s', (body) => expect(challengeOf(body)).toBeUndefined());

test.each([200, 403, 503])('a challenge with status %i is a block, and is not tried again', async (code) => {
  const site = await serve(() => html('<title>Just a moment...</title>', code));
  const error = await clientAt(site.url).failure();
  expect(error).toMatchObject({ kind: 'blocked', details: { status: code } });
  expect(error.message).toMatch(/Cloudflare challenge.*TLS fingerprint.*impersonate/);
  expect(site.requests).toHaveLength(1);
});

test('a page that has records is none, even beside a captcha that asks to be solved', async () => {
  const form = '<form>Verify you are human <div class="g-recaptcha"></div></form>';
  const site = await serve(({ path }) => html(path === '/list' ? `<div class="card">Lamp</div>${form}` : form));
  const { get, failure } = clientAt(site.url, {}, { source: { records: '.card' } });
  expect(await get('/list')).toContain('Lamp');
  expect((await failure('/wall')).kind).toBe('blocked');
});

test.each([
  [401, {}, /login.*http\.auth/],
  [403, {}, /by headers.*User-Agent/],
  [403, { headers: { 'User-Agent': 'Mozilla/5.0' } }, /by TLS fingerprint/],
  [403, { impersonate: 'firefox' }, /by address.*http\.proxies/],
  [405, {}, /method/],
  [407, {}, /proxy wants a login/],
  [451, {}, /by address/],
])('a %i with %j names the likeliest layer', async (code, http, advice) => {
  const error = await clientAt((await serve(() => status(code))).url, http).failure();
  expect(error).toMatchObject({ kind: 'blocked', message: expect.stringMatching(advice), details: { status: code } });
});

test('a 403 after good answers points at the pace', async () => {
  const site = await serve(() => (site.requests.length > 1 ? status(403) : json([])));
  const { get, failure } = clientAt(site.url);
  await get();
  expect((await failure()).message).toMatch(/by pace.*add 403 to http\.throttled/);
});

const rules = (text) => ({ robots: reply(text, 'text/plain') });

test('robots.txt: our own group, the longest rule, wildcards and escapes', async () => {
  const text =
    '\uFEFFUser-agent: Backfill\nDisallow: /api\nAllow: /api/open\nDisallow: /*.csv$\n\nUser-agent: *\nDisallow: /';
  const site = await serve(() => json([]), rules(text));
  const { get, failure } = clientAt(site.url);
  await get('/api/open');
  for (const path of ['/api?x=1', '/%61pi', '/a/b.csv']) {
    expect(await failure(path)).toMatchObject({
      kind: 'blocked',
      message: expect.stringContaining('robots.txt'),
      details: { halts: true },
    });
  }
  expect((await failure('/api/1', { foundAt: site.url })).details.halts).toBe(false);
  expect(site.requests).toHaveLength(1);
  await clientAt(site.url, { robots: 'ignore' }).get();
});

test('robots.txt holds for the origin that a redirect leads to', async () => {
  const mirror = await serve(() => json([]), rules('User-agent: *\nDisallow: /'));
  const site = await serve(() => status(302, { location: mirror.url }));
  expect((await clientAt(site.url).failure()).message).toContain('robots.txt');
  expect(mirror.requests).toEqual([]);
});

test.each([
  ['a 503', status(503), /robots\.txt.*HTTP 503 after 2 tries/],
  ['a reset', (response) => response.destroy(), /robots\.txt.*closed the connection/],
])('robots.txt behind %s allows nothing', async (_, robots, message) => {
  const site = await serve(() => json([]), { robots });
  const { failure, clients } = clientAt(site.url);
  expect(await failure()).toMatchObject({ message: expect.stringMatching(message), details: { halts: true } });
  expect([site.requests.length, clients.requests()]).toEqual([0, 0]);
});

test.each([status(401), status(403), status(429), status(302, { location: '/robots.txt' })])(
  'robots.txt with $status allows all',
  async (robots) => {
    expect(await clientAt((await serve(() => json([]), { robots })).url).get()).toBe('[]');
  },
);

test('robots.txt is read once for all, past 500 KiB, whatever max_body is, and again after a day', async () => {
  let reads = 0;
  const filler = '# filler\n'.repeat(60_000);
  const robots = (response) => response.end(`User-agent: *\n${filler}Disallow: /${++reads}\n${filler}${filler}`);
  const { get, failure, clock } = clientAt((await serve(() => json([]), { robots })).url, { max_body: '1KB' });
  await Promise.all([failure('/1'), get('/2')]);
  await clock.sleep(24 * 3600_000);
  await Promise.all([get('/1'), failure('/2')]);
  expect(reads).toBe(2);
});
