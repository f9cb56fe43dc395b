// The part that loads a bulk file: ten times the filings, as one CSV file.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { configFor } from './filings.js';
import type { Note, Setup } from './parts.js';
import { compiled } from './processes.js';
import { withProject } from './projects.js';

export async function bulk({ databases, rows }: Setup, note: Note) {
  const source = spawn(process.execPath, [compiled('bulk-source'), `${10 * rows}`], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  try {
    const failed = once(source, 'exit').then(() => Promise.reject(new Error('The source did not start.')));
    const url = String(await Promise.race([once(source.stdout, 'data'), failed])).trim();
    const config = { ...configFor(url), sources: [{ name: 'exchange', url_template: url, http: { delay: 0 } }] };
    for (const [kind, server] of databases) {
      await withProject(server, config, async (project) => {
        const load = await project.run([]);
        const [{ stored }] = (await project.run(['sql', 'select count(*) as stored from backfill.filings'])).json;
        assert.equal(Number(stored), 10 * rows, 'rows stored from one CSV file');
        note(`${kind}: one CSV file`, load);
      });
    }
  } finally {
    source.stdin.end();
  }
}
