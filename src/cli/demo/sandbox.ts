import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CannotRunError } from '../../index.js';

/** Variables that are not passed on, since they would send the demo to the user's database or through a proxy. */
const USERS_SETTING = /^(BACKFILL_|SCRAPE_|NODE_USE_ENV_PROXY$)|_PROXY$/i;

/** A temporary directory in which the real command runs. */
export interface Sandbox {
  readonly directory: string;
  /** The date that the commands take for today. */
  today: string;
  write(name: string, content: string | object): void;
  /** Gives stdout, and throws on any other exit code than `expected`. */
  backfill(args: readonly string[], expected?: number): Promise<string>;
  remove(): void;
}

/** `command` is what Node is given to start the command line. */
export function createSandbox(
  command: readonly string[],
  today: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Sandbox {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-demo-'));
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !USERS_SETTING.test(name)));
  const sandbox: Sandbox = {
    directory,
    today,
    write: (name, content) =>
      writeFileSync(join(directory, name), typeof content === 'string' ? content : JSON.stringify(content)),
    async backfill(args, expected = 0) {
      const child = spawn(process.execPath, [...command, ...args], {
        cwd: directory,
        env: { ...inherited, BACKFILL_NOW: `${sandbox.today}T18:00:00Z` },
        stdio: ['ignore', 'pipe', 'pipe'],
        killSignal: 'SIGKILL',
        signal,
      });
      let failure = '';
      child.on('error', ({ message }) => {
        failure = message;
      });
      const closed = new Promise((done) => child.on('close', done));
      const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
      if (code === expected) return stdout;
      const said = `${failure}${stderr}${stdout.slice(0, 2000)}`;
      throw new CannotRunError(`The demo's "backfill ${args.join(' ')}" gave exit ${code}, not ${expected}:\n${said}`);
    },
    remove: () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }),
  };
  return sandbox;
}
