import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { type Database, embeddedDatabase, serverDatabase } from './databases.js';
import { type Random, randomOf } from './random.js';
import { FIRST_DAY, NOW, type Source, startSource } from './source.js';

export interface Started {
  readonly child: ChildProcess;
}
/** Starts a fault, and gives a function that ends it. */
export type Disturb = (run: Started) => () => unknown;

interface RunOptions {
  /** By default those of a run. */
  args?: string[];
  disturb?: Disturb;
  expected?: number;
}

export interface Stage {
  readonly directory: string;
  /** The URL of the Postgres server, or null in a round on the embedded database. */
  readonly server: string | null;
  readonly source: Source;
  readonly database: Database;
  readonly random: Random;
  run(options?: RunOptions): Promise<{ killed: boolean; output: string }>;
  /** An undisturbed run through the library, which spares it the start of a process. It must end complete. */
  recover(on: Database): Promise<void>;
}

export interface PacedStage extends Stage {
  readonly pace: Awaited<ReturnType<typeof measurePace>>;
}

const LIBRARY = new URL('../../dist/index.js', import.meta.url).href;
const { openDataset }: typeof import('../../src/index.js') = await import(LIBRARY);
const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
/** Optimising PGlite's WebAssembly takes as much processor time as all the rest of a short run. */
const QUICK_START = '--liftoff-only';
setFlagsFromString(QUICK_START);
const [BETWEEN_RUNS, LONGEST_RUN] = [600_000, 180_000];

/** Runs `work` with a new source and an empty database: on `server`, or embedded without one. */
export async function withStage<T>(seed: number | string, server: string | null, work: (stage: Stage) => Promise<T>) {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-torture-'));
  const source = await startSource(randomOf(`source ${seed}`));
  writeFileSync(join(directory, 'backfill.json'), JSON.stringify(source.config));
  const database = server ? await serverDatabase(server) : embeddedDatabase(join(directory, 'data'));
  let runs = 0;
  const envOf = ({ location }: Database) => ({
    BACKFILL_DATABASE_URL: location,
    BACKFILL_NOW: new Date(NOW + ++runs * BETWEEN_RUNS).toISOString(),
    PGPASSWORD: process.env.PGPASSWORD,
  });

  async function recover(on: Database) {
    const dataset = await openDataset(join(directory, 'backfill.json'), { env: envOf(on) });
    const summary = await dataset.run({ from: FIRST_DAY }).finally(() => dataset.close());
    if (!summary.complete) throw new Error(`The next run is incomplete: ${JSON.stringify(summary)}`);
  }

  /** Unless it is killed, the command must end with `expected`. */
  async function run({ args = ['--from', FIRST_DAY], disturb, expected = 0 }: RunOptions = {}) {
    const child = spawn(process.execPath, [QUICK_START, MAIN, ...args], {
      cwd: directory,
      env: envOf(database),
      timeout: LONGEST_RUN,
    });
    const calm = disturb?.({ child });
    const [[code, signal], ...outputs] = await Promise.all([
      once(child, 'exit'),
      text(child.stdout),
      text(child.stderr),
    ]);
    source.removeAllListeners();
    if (database.server) database.server.relay.inspect = null;
    await calm?.();
    const [killed, output] = [child.killed && signal === 'SIGKILL', outputs.join('')];
    if (killed || code === expected) return { killed, output };
    throw new Error(`backfill ended with ${signal ?? `exit ${code}`}, not exit ${expected}:\n${output}`);
  }

  try {
    return await work({ directory, server, source, database, run, recover, random: randomOf(`faults ${seed}`) });
  } finally {
    source.close();
    await database.remove();
    rmSync(directory, { recursive: true, force: true });
  }
}

/** How long the phases of undisturbed runs take here, so that kills can be spread over them. */
export const measurePace = (server: string | null) =>
  withStage('pace', server, async ({ source, database, run }) => {
    const [times, now] = [[] as number[], () => performance.now()];
    let created: number | undefined;
    const poll = setInterval(() => (created ??= existsSync(database.location) ? now() : undefined), 2);
    source.on('request', () => times.push(now()));
    await run().finally(() => clearInterval(poll));
    // A server has no directory to appear, and its opening is counted in messages.
    const [opening, requests] = [created === undefined ? 0 : (times[0] ?? created) - created, times.length];
    source.change();
    source.once('request', () => times.push(now()));
    await run();
    return { opening, requests, updating: now() - Math.max(...times) };
  });
