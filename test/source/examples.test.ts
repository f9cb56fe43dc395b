import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { sites } from '../../fixtures/sites/index.mjs';
import { jobs } from '../../fixtures/sites/job-board.mjs';
import { products } from '../../fixtures/sites/shop.mjs';
import { loadConfigFile } from '../../src/config/load.js';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { browserPlaces } from '../../src/source/http/browser/chromium.js';
import { NOW } from '../support/config.js';
import { html, serve } from '../support/server.js';
import { collectFrom, range, readWindow, targetOf } from '../support/target.js';

const hasBrowser = browserPlaces(process.env, process.platform).some(existsSync);
const SLOW = { timeout: 120_000 };

async function example(name, mode = 'static') {
  const site = await serve(sites({ scripted: mode === 'browser', now: NOW }));
  const env = { SITE: site.url, RENDER_MODE: mode, SCRAPE_PAGE_DELAY_S: '0' };
  return targetOf(loadConfigFile(fileURLToPath(new URL(`../../examples/${name}.yaml`, import.meta.url)), env, NOW));
}

describe.for(['static', 'browser'])('render_mode: %s', (mode) => {
  const skip = mode === 'browser' && !hasBrowser;

  test('the shop', { ...SLOW, skip }, async () => {
    const target = await example('shop', mode);
    const { rows, pages, end } = await readWindow(target, { span: null });
    expect([pages.map((page) => page.rows), end.kind]).toEqual([[10, 10, 10, 10, 10, 0], 'natural']);
    expect(rows.map(({ typed }) => unpackTexts(typed))).toEqual(
      products.map(({ sku, name, price }) => [sku, name, `${price}`, null]),
    );
    const detailed = await target.opened.addDetails(target.partition, rows.slice(0, 3));
    expect(detailed.rows.map(({ typed }) => unpackTexts(typed)[3])).toEqual(['0', '7', '14']);
  });

  test('the job board', { ...SLOW, skip }, async () => {
    const target = await example('jobs', mode);
    for (const partition of target.source.partitions) {
      const { rows, total } = await readWindow({ ...target, partition }, { span: null });
      const due = jobs.filter(({ department }) => department === partition.label);
      expect(rows.map(({ typed }) => unpackTexts(typed).slice(0, 3))).toEqual(
        due.map((job) => [`${job.id}`, job.title, job.department]),
      );
      expect(total).toBe(due.length);
    }
  });
});

test('a list that grows by scrolling, and drops its oldest rows', { ...SLOW, skip: !hasBrowser }, async () => {
  const script = `let n = 0; const list = document.querySelector('ul');
    const more = () => { if (n < 4) list.insertAdjacentHTML('beforeend', '<li>' + ++n + '</li>');
      if (n > 2) list.children[n - 3].className = 'gone'; };
    addEventListener('scroll', () => innerHeight + scrollY >= document.body.scrollHeight - 50 && more()); more();`;
  const result = await collectFrom(
    () => html(`<style>li { height: 2000px }</style><ul></ul><script>${script}</script>`),
    {
      path: '/',
      render_mode: 'browser',
      config: { time: undefined },
      records: 'li:not(.gone)',
      map: { id: '.' },
      pagination: { type: 'scroll' },
    },
  );
  expect(result).toMatchObject({ ids: range(4), end: { kind: 'natural' }, repeatedAcrossPages: 0 });
});

test('the classifieds', async () => {
  const { rows, total, end, warnings } = await readWindow(await example('classifieds'), { span: null });
  expect([total, end.kind, warnings]).toEqual([120, 'limit', []]);
  expect(rows.map(({ at }) => at)).toEqual(range(60, 0).map((age) => NOW - age * 120_000));
});
