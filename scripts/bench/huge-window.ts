// The part that loads one huge answer, whose pages must not stay in memory.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { configFor, LAST_DAY } from './filings.js';
import type { Note, Setup } from './parts.js';
import { compiled } from './processes.js';
import { withProject } from './projects.js';

function pagedConfig(url: string) {
  const config = configFor(url, {}, { max: '8000d' });
  const url_template = `${url}?from={from}&to={to}&offset={n}`;
  const paged = { url_template, total: 'total', pagination: { type: 'offset' } };
  return { ...config, sources: config.sources.map((source) => ({ ...source, ...paged })) };
}

async function withPagedSource(rows: number, work: (url: string) => Promise<void>) {
  const child = spawn(process.execPath, [compiled('paged-source'), `${rows}`], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    const failed = once(child, 'exit').then(() => Promise.reject(new Error('The source did not start.')));
    const [line] = await Promise.race([once(child.stdout, 'data'), failed]);
    await work(String(line).trim());
  } finally {
    child.stdin.end();
  }
}

export const hugeWindow = ({ databases, rows }: Setup, note: Note) =>
  withPagedSource(10 * rows, async (source) => {
    for (const [kind, server] of databases) {
      await withProject(server, pagedConfig(source), async (project) => {
        note(`${kind}: one paged window`, await project.load(10 * rows, ['--to', LAST_DAY]));
        const again = await project.load(10 * rows, ['--to', LAST_DAY, '--refetch']);
        assert.equal(again.json.records.unchanged, 10 * rows, 'unchanged records of the refetch');
        note(`${kind}: one paged window, again`, again);
        const [{ largest }] = (await project.run(['sql', 'select max(rows) as largest from backfill.windows'])).json;
        assert.equal(largest, 10 * rows, 'rows in the largest window');
      });
    }
  });
