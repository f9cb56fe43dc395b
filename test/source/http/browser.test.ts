import { describe, expect, test } from 'vitest';
import { CannotRunError, UsageError } from '../../../src/core/errors.js';
import { browserPlaces } from '../../../src/source/http/browser/chromium.js';
import { html, reply, serve, status } from '../../support/server.js';
import { collectFrom } from '../../support/target.js';
import { clientAt, proxyTo, times } from './support.js';

const env = { PATH: process.env.PATH, BACKFILL_BROWSER: process.env.BACKFILL_BROWSER, SECRET: 'sw0rdfish' };
const render = { render: { records: '.row' } };
const rows = (from, count) => times(count, (i) => `<p class="row">row ${from + i}</p>`).join('');
const rowsIn = (markup) => [...markup.matchAll(/>row (\d+)</g)].map(([, n]) => Number(n));
const text = (body) => reply(body, 'text/plain');
const LOADER = `fetch('/data').then((r) => r.text()).then((s) => { document.querySelector('main').innerHTML = s })`;

async function scrolled({ client, requestOf }) {
  const seen = new Set();
  for await (const { body } of client.scroll(requestOf('/', render))) for (const n of rowsIn(String(body))) seen.add(n);
  return [...seen].sort((a, b) => a - b);
}

describe('in Chromium', { timeout: 90_000 }, () => {
  test('a page is rendered through the same pace, proxy, cookies and secret rules', async () => {
    const site = await serve(({ path }) => {
      if (path === '/') return status(302, { location: '/list', 'set-cookie': 'given=1' });
      if (path === '/data') return text(rows(0, 3));
      if (path === '/app.js')
        return reply(`document.cookie = 'copy=' + document.cookie.length; ${LOADER}`, 'text/javascript');
      return html('<main></main><img src="/photo.png"><script src="/app.js"></script>');
    });
    const proxy = await proxyTo(site.url);
    const auth = { type: 'bearer', token: '${SECRET}' };
    const { get, clock, clients } = clientAt(site.url, { delay: '1s', auth, proxies: [proxy.url] }, { env });
    expect(rowsIn(await get('/', render))).toEqual([0, 1, 2]);
    expect(site.requests.map(({ path }) => path)).toEqual(['/', '/list', '/app.js', '/data']);
    expect(site.requests[3].headers).toMatchObject({ authorization: 'Bearer sw0rdfish', cookie: 'given=1; copy=7' });
    expect([clock.elapsed(), clients.requests(), proxy.seen.length]).toEqual([3000, 4, 4]);
    await get('/list', render);
    expect(site.requests.slice(4).map(({ path }) => path)).toEqual(['/list', '/data']);
  });

  test('another origin gets no secret, and Chromium opens no connection itself', async () => {
    const other = await serve(() => text(rows(0, 1)));
    const direct = `new Worker(URL.createObjectURL(new Blob(["new WebSocket('${other.url.replace('http', 'ws')}/direct')"])))`;
    const site = await serve(() =>
      html(`<main></main><script>${direct}; ${LOADER.replace('/data', `${other.url}/data`)}</script>`),
    );
    const { get } = clientAt(site.url, { headers: { 'x-mine': '${SECRET}' } }, { env });
    expect(rowsIn(await get('/?t=sw0rdfish', render))).toEqual([0]);
    expect(other.requests.map(({ path }) => path)).toEqual(['/data']);
    expect(JSON.stringify(other.requests)).not.toContain('sw0rdfish');
  });

  test('a page that moves on by script, draws late, or has nothing is waited for', async () => {
    const pages = {
      '/moves': html(`<script>location = '/old'</script>`),
      '/old': status(301, { location: '/late' }),
      '/late': html(`<main></main><script>setTimeout(() => { ${LOADER} }, 900)</script>`),
      '/data': text(rows(5, 1)),
    };
    const site = await serve(({ path }) => pages[path] ?? html('Nothing found'));
    const { client, requestOf, get } = clientAt(site.url, {}, { env });
    const [answer, empty] = await Promise.all([
      client.fetch(requestOf('/moves', render), (it) => it),
      get('/none', render),
    ]);
    expect([answer.url, rowsIn(String(answer.body))]).toEqual([`${site.url}/late`, [5]]);
    expect(empty).toContain('Nothing found');
  });

  test('a data request that fails or is disallowed is a failure, not an empty page', async () => {
    const data = { '/500': status(500), '/reset': (response) => response.destroy() };
    const site = await serve(
      ({ path, query }) => data[path] ?? html(`<main></main><script>${LOADER.replace('data', query.load)}</script>`),
      {
        robots: text('User-agent: *\nDisallow: /closed'),
      },
    );
    const { failure } = clientAt(site.url, {}, { env });
    expect((await failure('/?load=500', render)).message).toMatch(/page's request.*HTTP 500 after 2 tries/);
    expect((await failure('/?load=reset', render)).message).toMatch(/page's request.*closed the connection/);
    expect((await failure('/?load=closed', render)).message).toMatch(/page's request.*robots\.txt/);
  });

  test('a page whose script never yields times out', async () => {
    const site = await serve(() => html('<script>for (;;);</script>'));
    const { failure } = clientAt(site.url, { timeout: '1s', retries: 0 }, { env });
    expect((await failure('/', render)).kind).toBe('timeout');
  });

  test('scrolling a box that keeps only the rows in view loses none', async () => {
    const script = `const box = document.querySelector('div'), draw = () => { const first = Math.floor(box.scrollTop / 50);
      box.firstChild.innerHTML = Array.from({ length: Math.min(9, 60 - first) }, (_, i) =>
        '<p class="row" style="position:absolute;margin:0;top:' + (first + i) * 50 + 'px">row ' + (first + i) + '</p>').join('') };
      box.onscroll = draw; draw()`;
    const site = await serve(() =>
      html(
        `<div style="height:400px;overflow:auto"><main style="height:3000px;position:relative"></main></div><script>${script}</script>`,
      ),
    );
    expect(await scrolled(clientAt(site.url, {}, { env }))).toEqual(times(60, Number));
  });

  const endless = (part) =>
    serve(({ path, query }) =>
      path === '/part'
        ? part(Number(query.n))
        : html(`<main></main><script>let n = 0, busy;
            async function more() { busy = true; const answer = await fetch('/part?n=' + n++), part = await answer.text();
              if (answer.ok && part) { document.querySelector('main').innerHTML = part; busy = false; if (n === 1) more() } }
            onscroll = () => busy || more(); more()</script>`),
    );

  test('a list that replaces its rows with each part, unasked at first, loses none', async () => {
    const site = await endless((n) => text(n < 4 ? rows(n * 3, 3) : ''));
    expect(await scrolled(clientAt(site.url, {}, { env }))).toEqual(times(12, Number));
  });

  test('a scrolled list may say with a status that it is empty', async () => {
    const source = { render_mode: 'browser', pagination: { type: 'scroll' }, empty: { status: 404 } };
    expect(await collectFrom(() => status(404), source)).toMatchObject({ failure: null, end: { kind: 'natural' } });
  });

  test('a part that fails is not the end of the list', async () => {
    const site = await endless((n) => (n < 3 ? text(rows(n * 3, 3)) : status(503)));
    await expect(scrolled(clientAt(site.url, {}, { env }))).rejects.toThrow('HTTP 503');
  });
});

test.each([
  [{}, CannotRunError, /Install one.*BACKFILL_BROWSER/],
  [{ BACKFILL_BROWSER: '/no/such/browser' }, UsageError, /BACKFILL_BROWSER is/],
])('without a browser (%j), the message says how to get one', async (env, type, message) => {
  const error = await clientAt((await serve(() => html(''))).url, {}, { env }).failure('/', render);
  expect(error).toBeInstanceOf(type);
  expect(error.message).toMatch(message);
});

test('the usual places on macOS and Windows are searched', () => {
  expect(browserPlaces({}, 'darwin')).toContain('/Applications/Google Chrome.app/Contents/MacOS/Google Chrome');
  expect(browserPlaces({ ProgramFiles: 'C:/Programs' }, 'win32')).toContain(
    'C:/Programs/Google/Chrome/Application/chrome.exe',
  );
});
