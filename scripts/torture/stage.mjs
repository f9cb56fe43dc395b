import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { embeddedDatabase, serverDatabase } from './databases.mjs';
import { randomOf } from './random.mjs';
import { FIRST_DAY, NOW, startSource } from './source.mjs';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
/** Optimising PGlite's WebAssembly takes as much processor time as all the rest of a short run. */
const QUICK_START = '--liftoff-only';
setFlagsFromString(QUICK_START);
const [BETWEEN_RUNS, LONGEST_RUN] = [600_000, 180_000];

/** Runs `work` with a new source and an empty database: on `server`, or embedded without one. */
export async function withStage(seed, server, work) {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-torture-'));
  const source = await startSource(randomOf(`source ${seed}`));
  writeFileSync(join(directory, 'backfill.json'), JSON.stringify(source.config));
  const database = server ? await serverDatabase(server) : embeddedDatabase(join(directory, 'data'));
  let runs = 0;

  /** Always the same command. Unless it is killed, it must end with `expected`. */
  async function run({ on = database, disturb, expected = 0 } = {}) {
    const BACKFILL_NOW = new Date(NOW + ++runs * BETWEEN_RUNS).toISOString();
    const child = spawn(process.execPath, [QUICK_START, MAIN, '--from', FIRST_DAY], {
      cwd: directory,
      env: { BACKFILL_DATABASE_URL: on.location, BACKFILL_NOW, PGPASSWORD: process.env.PGPASSWORD },
      timeout: LONGEST_RUN,
    });
    const calm = disturb?.({ child });
    const [[code, signal], ...outputs] = await Promise.all([
      once(child, 'exit'),
      text(child.stdout),
      text(child.stderr),
    ]);
    source.removeAllListeners();
    if (on.relay) on.relay.inspect = null;
    await calm?.();
    const [killed, output] = [child.killed && signal === 'SIGKILL', outputs.join('')];
    if (killed || code === expected) return { killed, output };
    throw new Error(`backfill ended with ${signal ?? `exit ${code}`}, not exit ${expected}:\n${output}`);
  }

  try {
    return await work({ source, database, run, random: randomOf(`faults ${seed}`) });
  } finally {
    source.close();
    await database.remove();
    rmSync(directory, { recursive: true, force: true });
  }
}

/** How long the phases of undisturbed runs take here, so that kills can be spread over them. */
export const measurePace = (server) =>
  withStage('pace', server, async ({ source, database, run }) => {
    const [times, now] = [[], () => performance.now()];
    let created;
    const poll = setInterval(() => (created ??= existsSync(database.location) ? now() : undefined), 2);
    source.on('request', () => times.push(now()));
    await run().finally(() => clearInterval(poll));
    const [opening, requests] = [times[0] - created, times.length];
    source.change();
    source.once('request', () => times.push(now()));
    await run();
    return { opening, requests, updating: now() - times.at(-1) };
  });
