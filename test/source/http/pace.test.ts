import { expect, test, vi } from 'vitest';
import { systemClock } from '../../../src/core/clock.js';
import { createLocalPacer } from '../../../src/source/http/pacer.js';
import { waitAskedFor } from '../../../src/source/http/retry-after.js';
import { NOW, sourceAt } from '../../support/config.js';
import { json, reply, serve, status } from '../../support/server.js';
import { clientAt, fakeClock, times } from './support.js';

/** A site that notes when, by the fake clock, each request came. */
async function timedSite(http, answer = (_n) => json([]), options = {}) {
  const clock = fakeClock();
  const starts = [];
  const site = await serve(() => answer(starts.push(clock.elapsed())), options);
  return { site, starts, ...clientAt(site.url, http, { clock }) };
}

test('delay passes between requests, but robots.txt does not cost the first one any', async () => {
  const { get, starts, logs, clients, site } = await timedSite({ delay: '1s' });
  for (const _ of times(3, String)) await get();
  expect(starts).toEqual([0, 1000, 2000]);
  expect(clients.requests()).toBe(3);
  expect(site.requests[0].headers['user-agent']).toMatch(/^backfill\/\d/);
  expect(logs).toContainEqual({ type: 'log', level: 'debug', message: `waiting 1s before GET ${site.url}/api` });
});

test('a longer Crawl-delay wins', async () => {
  const robots = reply('User-agent: *\nCrawl-delay: 7', 'text/plain');
  const { get, starts } = await timedSite({ delay: '1s' }, undefined, { robots });
  await get();
  await get();
  expect(starts).toEqual([0, 7000]);
});

test('sources share the pace of a host, and hosts do not', async () => {
  const [site, elsewhere] = [await serve(() => json([])), await serve(() => json([]))];
  const others = [site, elsewhere].map(({ url }, i) => sourceAt(url, { name: `s${i}`, http: { delay: '1s' } }));
  const { get, clients, dataset, clock } = clientAt(site.url, { delay: '1s' }, { others });
  await get();
  await clients.clientFor(dataset.sources[2]).fetch({ url: elsewhere.url, method: 'GET' }, String);
  expect(clock.elapsed()).toBe(0);
  await clients.clientFor(dataset.sources[1]).fetch({ url: site.url, method: 'GET' }, String);
  expect(clock.elapsed()).toBe(1000);
});

test('concurrency is reached and not passed', async () => {
  const held = [];
  let busiest = 0;
  const site = await serve(() => (response) => {
    busiest = Math.max(busiest, held.push(response));
    if (held.length === 3) setTimeout(() => held.splice(0).map((each) => each.end('ok')), 20);
  });
  const { get } = clientAt(site.url, { concurrency: 3 });
  await Promise.all(times(12, () => get()));
  expect(busiest).toBe(3);
});

test('the wait between tries doubles, and the last failure counts them', async () => {
  const { failure, starts, clients } = await timedSite({ retries: 3, backoff: '1s' }, () => status(500));
  expect(await failure()).toMatchObject({
    kind: 'failed',
    message: 'HTTP 500 after 4 tries: status 500',
    details: { status: 500 },
  });
  expect(starts).toEqual([0, 1000, 3000, 7000]);
  expect(clients.requests()).toBe(4);
});

test('jitter only lengthens a wait', async () => {
  const site = await serve(() => status(500));
  const { failure, clock } = clientAt(site.url, { backoff: '1s' }, { random: () => 0.8 });
  await failure();
  expect(clock.elapsed()).toBe(1200);
});

test.each([429, 503])('Retry-After on a %i holds back the next request too', async (code) => {
  const { get, starts } = await timedSite({ backoff: '1h' }, (n) =>
    n === 1 ? status(code, { 'retry-after': '90' }) : json([]),
  );
  await get();
  expect(starts).toEqual([0, 90_000]);
});

test('a hold outlives the request that gave up', async () => {
  const { get, failure, starts } = await timedSite({ retries: 0 }, (n) =>
    n === 1 ? status(503, { 'retry-after': '9' }) : json([]),
  );
  await failure();
  await get('/other');
  expect(starts).toEqual([0, 9000]);
});

test.each([
  [{ 'retry-after': '2' }, 2000],
  [{ 'retry-after': 'Mon, 15 Jun 2026 12:00:30 GMT' }, 30_000],
  [{ 'retry-after': 'Mon Jun 15 12:00:30 2026' }, 30_000],
  [{ 'retry-after': 'Sat, 01 Jan 2000 00:01:00 GMT', date: 'Sat, 01 Jan 2000 00:00:00 GMT' }, 60_000],
  [{ 'retry-after': 'Sat, 01 Jan 2000 00:01:00 GMT' }, 0],
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW / 1000 + 40) }, 40_000],
  [{ 'x-rate-limit-remaining': '0', 'x-rate-limit-reset': String(NOW + 40_000) }, 40_000],
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '12' }, 12_000],
  [{ 'ratelimit-remaining': '0', 'ratelimit-reset': '3' }, 3000],
  [{ 'ratelimit-reset': String(NOW / 1000 + 40) }, 40_000],
  [{ 'ratelimit-remaining': '7', 'ratelimit-reset': '3' }, undefined],
  [{ ratelimit: 'limit=10, remaining=0, reset=4' }, 4000],
  [{ ratelimit: '"default";r=0;t=3' }, 3000],
  [{ ratelimit: '"day, all";r=90;t=5000, "burst"; r=0; t=2' }, 2000],
  [{ ratelimit: '"b";r=0', 'ratelimit-policy': '"a";q=5;w=1, "b";q=50;w=60' }, 60_000],
  [{ 'ratelimit-policy': '10;w=5, 1000;w=86400' }, 5000],
  [{ 'retry-after': '9', ratelimit: '"default";r=0;t=3' }, 9000],
  [{ 'retry-after': '-5' }, undefined],
  [{ 'retry-after': 'soon' }, undefined],
])('the wait asked for by %j is %s', (headers, wait) => expect(waitAskedFor(headers, NOW)).toBe(wait));

test('a wait of over 15 minutes halts, says when to come back, and fails later requests unsent', async () => {
  const { failure, starts, clock } = await timedSite({}, () => status(429, { 'retry-after': '3600' }));
  for (const error of [await failure(), await failure('/other')]) {
    expect(error.details.halts).toBe(true);
    expect(error.message).toContain('Come back after 2026-06-15T13:00:00Z');
  }
  expect([starts.length, clock.elapsed()]).toEqual([1, 0]);
});

test('a throttled status is waited out beyond `retries`, slows the host, and the pace recovers', async () => {
  const { get, starts } = await timedSite({ delay: '1s', retries: 0, throttled: [403] }, (n) =>
    n <= 2 ? status(403) : json([]),
  );
  for (const _ of times(20, String)) await get();
  const pauses = starts.slice(1).map((at, i) => at - starts[i]);
  expect(pauses.slice(0, 3)).toEqual([2000, 4000, 4000]);
  expect(pauses.at(-1)).toBe(1000);
});

test('throttling without end is a failure, never a block', async () => {
  const { failure } = await timedSite({ throttled: [403] }, () => status(403));
  expect(await failure()).toMatchObject({
    kind: 'failed',
    message: expect.stringMatching(/^HTTP 403 after 7 tries.*http\.delay/),
  });
});

test.each([
  ['shared', 2],
  ['worker', 0],
])('with pace: %s, a given pacer hands out %i turns', async (pace, turns) => {
  const site = await serve(() => json([]));
  const pacer = createLocalPacer(fakeClock());
  const take = vi.spyOn(pacer, 'take');
  await clientAt(site.url, { pace }, { pacer }).get();
  expect(take).toHaveBeenCalledTimes(turns);
});

test('an abort ends a request, a wait and the queue behind it with its reason', async () => {
  const site = await serve(() => () => {});
  const stop = new AbortController();
  const { failure } = clientAt(site.url, { delay: '10m' }, { clock: systemClock(), signal: stop.signal });
  const failures = times(3, () => failure());
  await vi.waitUntil(() => site.requests.length === 1, 10_000);
  const reason = new Error('interrupted');
  stop.abort(reason);
  for (const error of await Promise.all([...failures, failure()])) expect(error).toBe(reason);
});

test.each([
  [{ ratelimit: '"default";r=0;t=3' }, 3000],
  [{ 'ratelimit-policy': '"default";q=5;w=10' }, 2000],
  [{ 'ratelimit-policy': '"default";q=5;w=10', ratelimit: '"default";r=4;t=10' }, 0],
  [{ 'ratelimit-policy': '"day";q=1000;w=86400' }, 0],
])('after a good answer with %j, the next request waits %i ms', async (headers, wait) => {
  const { get, starts } = await timedSite({}, () => json([], 200, headers));
  await get();
  await get();
  expect(starts).toEqual([0, wait]);
});

test('the last answer of a quota is kept, however far off the reset is', async () => {
  const { get, failure } = await timedSite({}, () => json([1], 200, { ratelimit: '"day";r=0;t=7200' }));
  expect(await get()).toBe('[1]');
  expect((await failure()).message).toContain('Come back after 2026-06-15T14:00:00Z');
});

test.each([[[429]], [[403]]])(
  'a secondary limit is waited out for a minute, then two (throttled: %j)',
  async (throttled) => {
    const limited = json({ message: 'You have exceeded a secondary rate limit.' }, 403);
    const { get, starts } = await timedSite({ throttled, retries: 2 }, (n) => (n <= 2 ? limited : json([])));
    await get();
    expect(starts).toEqual([0, 60_000, 180_000]);
  },
);

test('a 202 is asked again, at its Location and after its Retry-After', async () => {
  const answers = [json([], 202), json([], 202, { location: '/jobs/1', 'retry-after': '7' }), json([], 202), json([1])];
  const { get, starts, site } = await timedSite({ backoff: '1s', retries: 0 }, (n) => answers[n - 1]);
  expect(await get('/api', { method: 'POST', body: { contentType: 'text/plain', text: 'q' } })).toBe('[1]');
  expect(site.requests.map(({ method, url, body }) => [method, url, body].join(' '))).toEqual([
    'POST /api q',
    'POST /api q',
    'GET /jobs/1 ',
    'GET /jobs/1 ',
  ]);
  expect(starts).toEqual([0, 1000, 8000, 10_000]);
});

test('a 202 that outlasts the timeout is a failure', async () => {
  const { failure, clock } = await timedSite({ backoff: '1s', timeout: '30s' }, () => json([], 202));
  expect((await failure()).message).toMatch(/^HTTP 202.*after 30s\. Raise http\.timeout/);
  expect(clock.elapsed()).toBe(30_000);
});
