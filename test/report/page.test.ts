import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { byYear, completeShare, stretchesOf } from '../../src/operations/report/coverage.js';
import { browserPlaces, launchChromium } from '../../src/source/http/browser/chromium.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, newLocation } from '../support/databases.js';
import { reply } from '../support/server.js';
import { smallArchive } from '../support/small-archive.js';

const hasBrowser = browserPlaces(process.env, process.platform).some(existsSync);
const MARKUP = '<img src=x onerror=alert(1)></title><script>alert(2)</script>';

test("one partition's gap shows over another's coverage, in the year of the dataset's zone", () => {
  const [start, end] = ['2019-12-31T18:30:00.000Z', '2019-12-31T18:30:01.000Z'];
  const covered = { start: Date.parse('2019-06-01'), end: Date.parse('2020-06-01') };
  const years = byYear(stretchesOf([covered], [{ start, end, outcome: 'blocked' }], []), 'Asia/Kolkata');
  expect(
    years.map(({ year, stretches }) => [year, stretches.map(({ state }) => state), completeShare(stretches)]),
  ).toEqual([
    [2019, ['complete'], '100%'],
    [2020, ['blocked', 'complete'], '99.9%'],
  ]);
});

test.skipIf(!hasBrowser)('the page draws the gap, loads nothing, and keeps all text as text', async () => {
  const archive = await smallArchive(reply(MARKUP, 'text/plain', 500));
  const env = { BACKFILL_DATABASE_URL: await newLocation(hasPostgres ? 'server' : 'embedded') };
  const here = project(
    configOf(sourceAt(archive.url, { name: MARKUP, total: 'total', window: { row_cap: 400 } })),
    env,
  );
  await here.run('--from 2020 --to 2020', 3);
  await here.run('status --html report.html', 3);
  expect((await here.run('status --html no/such/report.html', 2)).stderr).toContain('--html');

  const browser = await launchChromium(process.env);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(here.dir, 'report.html')).href);

  expect(requests).toHaveLength(1);
  expect(await page.locator('script, img').count()).toBe(0);
  expect(await page.locator('.gaps td').allTextContents()).toEqual([
    '2020-03-10',
    MARKUP,
    'failed',
    expect.stringContaining('500'),
    'backfill gaps --from 2020-03-10 --to 2020-03-10',
  ]);
  const gap = await page.locator('.coverage rect.failed').boundingBox();
  const strip = await page.locator('.coverage rect.unasked').boundingBox();
  expect((gap.x - strip.x) / strip.width).toBeCloseTo(69 / 366, 2);
  expect(await page.locator('.volume rect title').first().textContent()).toBe('2020-01-01: 3 records');
  expect(await page.locator('.sizes').textContent()).toContain('cap: 400 rows');
  expect(await page.content()).not.toMatch(/NaN|undefined|Infinity/);

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await paper()).not.toBe('rgb(255, 255, 255)');
  await page.emulateMedia({ media: 'print' });
  expect(await paper()).toBe('rgb(255, 255, 255)');
  await page.setViewportSize({ width: 400, height: 800 });
  await page.emulateMedia({ media: 'screen' });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(400);
});
