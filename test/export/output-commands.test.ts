import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, newLocation } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';

test('export, dump and status keep good files, write to stdout by name, and export names the gaps', async () => {
  const site = await serve(({ query }) => {
    const has = (day) => query.from <= day && day <= query.to;
    const data = has('2020-01-01') ? [{ id: 1, day: '2020-01-01' }] : [];
    return has('2020-01-03') ? status(400) : json({ data, total: data.length });
  });
  const env = { BACKFILL_DATABASE_URL: await newLocation(hasPostgres ? 'server' : 'embedded') };
  const { run, read, write } = project(configOf(sourceAt(site.url, { total: 'total' })), env);
  await run('--from 2020-01-01 --to 2020-01-04', 3);

  const whole = await run('export --out /dev/stdout --to 2020-01-02 --format json');
  expect([JSON.parse(whole.stdout).length, whole.stderr]).toEqual([1, '']);
  const { stderr } = await run('export --from 2019-12-30 --quiet');
  expect(stderr).toContain('1 gap: 2020-01-03.');
  expect(stderr).toMatch(/2019-12-30 → 2019-12-31 was never fetched/);

  write('other.json', read('backfill.json'));
  for (const call of ['export --out', 'dump', 'status --html']) {
    expect((await run(`${call} other.json`, 2)).stderr).toContain('it is a config');
  }
  write('report.html', 'good');
  await run('status --html report.html --database elsewhere', 2);
  expect([read('other.json'), read('report.html')]).toEqual([read('backfill.json'), 'good']);
  expect((await run('status --html /dev/stdout', 3)).stdout).toMatch(/<\/html>\s*$/);
  expect((await run('dump /dev/stdout')).stdout).toMatch(/\{"sha256":"\w+"\}\n.{1,8}$/s);
});
