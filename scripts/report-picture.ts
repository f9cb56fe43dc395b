// npx tsx scripts/report-picture.ts: makes docs/report.png from the demo's made-up archive. Needs a build, and Chromium or Chrome.
// A directory as the argument also gets the whole page: as HTML, light, dark, narrow and printed.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { FIRST_DAY, LAST_DAY, startArchive } from '../dist/cli/demo/archive.js';
import { archiveConfig } from '../dist/cli/demo/config.js';
import { createSandbox } from '../dist/cli/demo/sandbox.js';
import { launchChromium } from '../dist/source/http/browser/chromium.js';

const [more] = process.argv.slice(2);
const browser = await launchChromium(process.env);
const archive = await startArchive();
const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const sandbox = createSandbox([main], LAST_DAY, process.env);
try {
  sandbox.write('backfill.json', archiveConfig(archive.url));
  await sandbox.backfill(['--from', FIRST_DAY], 3);
  await sandbox.backfill(['verify', '--sample', '60', '--seed', '1']);
  console.log(await sandbox.backfill(['status', '--html', 'report.html'], 3));
  const report = join(sandbox.directory, 'report.html');
  const page = await browser.newPage({ viewport: { width: 984, height: 800 } });
  await page.goto(pathToFileURL(report).href);
  const charts = await page.locator('.pair').boundingBox();
  if (!charts) throw new Error('The report does not show its last charts.');
  const path = fileURLToPath(new URL('../docs/report.png', import.meta.url));
  await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 984, height: charts.y } });
  if (more) {
    copyFileSync(report, join(more, 'report.html'));
    await page.pdf({ path: join(more, 'report.pdf') });
    for (const [name, colorScheme, width] of [
      ['light', 'light', 984],
      ['dark', 'dark', 984],
      ['narrow', 'light', 400],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await page.screenshot({ path: join(more, `${name}.png`), fullPage: true });
    }
  }
} finally {
  await browser.close();
  archive.close();
  sandbox.remove();
}
