import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkNeeds } from '../../src/api/needs.js';
import { noConfig } from '../../src/config/load.js';
import { openDataset, UsageError } from '../../src/index.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';

const CONFIG = configOf(sourceAt('http://127.0.0.1', { total: 'total' }));

async function open() {
  const { dir } = project();
  const database = join(dir, 'db');
  const dataset = await openDataset(CONFIG, { database, env: {} });
  onTestFinished(() => dataset.close());
  return { dataset, database, dir };
}

test.each([
  [(dataset) => dataset.run({ form: '2020' }), 'run: unknown option `form`. Did you mean `from`?'],
  [(dataset) => dataset.run({ keep_coverage: true }), 'Did you mean `keepCoverage`?'],
  [(dataset) => dataset.run({ from: 2020 }), '`from` must be a string'],
  [(dataset) => dataset.run('2020'), 'the options must be an object'],
  [(dataset) => dataset.gaps({ list: 'false' }), '`list` must be true or false'],
  [(dataset) => dataset.records({ asof: '2020' }).next(), 'Did you mean `asOf`?'],
  [(dataset) => dataset.verify('totals.csv', { from: '2020' }), 'unknown option `from`'],
  [(dataset) => dataset.verify({ source: 'nope' }), 'no source "nope"'],
  [(dataset) => dataset.verify({ repair: true }), 'nothing to verify'],
  [() => openDataset(CONFIG, { databse: 'x' }), 'Did you mean `database`?'],
])('wrong call %# is refused, and creates no database', async (call, message) => {
  const { dataset, database } = await open();
  const error = await call(dataset).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
  expect(existsSync(database)).toBe(false);
});

test('a totals file is compared with no records, and creates no database', async () => {
  const { dataset, database, dir } = await open();
  const file = join(dir, 'totals.csv');
  await expect(dataset.verify(file, { repair: true })).rejects.toThrow(UsageError);
  writeFileSync(file, 'period,expected\n2020,5\n');
  expect(await dataset.verify(file)).toMatchObject({ ok: false, checks: [{ expected: 5, actual: 0 }] });
  expect(existsSync(database)).toBe(false);
});

test('a refused probe creates no database', async () => {
  const database = join(project().dir, 'db');
  const catalogue = configOf({ name: 'all', url_template: 'http://127.0.0.1/all' });
  const dataset = await openDataset(catalogue, { database, env: {} });
  await expect(dataset.probe({ from: '2020' })).rejects.toThrow('can be probed');
  expect(existsSync(database)).toBe(false);
});

test("an error of the caller's own function comes back as it is, also one whose message cannot be set", async () => {
  const { dataset } = await open();
  const timeout = new DOMException('The operation timed out.', 'TimeoutError');
  await expect(dataset.status({ write: () => Promise.reject(timeout) })).rejects.toBe(timeout);
});

test('nothing is withdrawn from a dump', () => {
  const reconcile = (flags) => checkNeeds({ origin: 'dump' }, { refusal: noConfig() }, 'reconcile', flags);
  expect(() => reconcile({})).not.toThrow();
  expect(() => reconcile({ withdraw: true })).toThrow('can only be read');
});
