import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, onQuickestDatabase } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';

async function archive(records, env = {}) {
  const site = await serve(({ query }) => {
    const data = records.filter(({ day }) => query.from <= day && day <= query.to);
    return json({ data, total: data.length });
  });
  return project(configOf(sourceAt(site.url, { total: 'total' })), env);
}

onQuickestDatabase((kind) => {
  test('export, sql, verify and watch, as a user runs them', { timeout: 300_000 }, async () => {
    const records = ['2026-04-10', '2026-05-10', '2026-06-10'].map((day, id) => ({ id, day, amount: 1.5 }));
    const { run, json, write, read } = await archive(records, { BACKFILL_DATABASE_URL: await newLocation(kind) });
    await run('--from 2026-04');
    await run('export --out items.jsonl --to 2026-04');
    expect(JSON.parse(read('items.jsonl'))).toMatchObject(records[0]);
    expect(await json(['sql', 'select sum(amount), min(day) from items'])).toEqual([{ sum: 4.5, min: '2026-04-10' }]);

    records.push({ id: 3, day: '2026-04-11' });
    write('my totals.csv', 'period,expected\n2026-04,2\n2026-05,1\n');
    const { stdout } = await run(['verify', 'my totals.csv'], 3);
    expect(stdout).toMatch(/line 2 +2026-04-01 → 2026-04-30 +expected 2 +stored 1 +differs/);
    expect(stdout).toContain("backfill verify 'my totals.csv' --repair");
    expect((await run('verify', 3)).stdout).toMatch(/2026-04 +archive +expected 2 +stored 1/);
    expect(await json(['verify', 'my totals.csv', '--repair'])).toMatchObject({
      ok: true,
      refetched: { records: { new: 1 } },
    });

    records.push({ id: 4, day: '2026-06-14' });
    const hook = await serve(() => status(404));
    const watched = await run(`watch --every 10ms --cycles 2 --notify ${hook.url}/hunter2`, 3);
    expect(JSON.parse(watched.stdout)).toMatchObject({ id: 4 });
    expect(watched.stderr).toContain('--notify failed: HTTP 404');
    expect(watched.stderr).not.toContain('hunter2');
  });
});

test('wrong calls, and an export before any run, create nothing', async () => {
  const { run, files } = await archive([]);
  expect((await run('export')).stdout).toBe('');
  for (const call of [
    'export --history --as-of 2020',
    'export --out items.xls',
    'export --json --format csv',
    'verify totals.csv --from 2020',
    'watch --every often',
    'watch --cycles 0',
    'watch --notify example.org',
  ]) {
    await run(call, 2);
  }
  expect(files()).toEqual(['backfill.json']);
});
