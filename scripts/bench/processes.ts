import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

export const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export interface Timing {
  seconds: number;
  cpu: number;
  megabytes: number;
  stdout: string;
  /** The result of a command that was run with `--json`. */
  json?: { requests?: number };
}

interface Options {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

/** Compiles a script of this directory and gives its path, so that no loader adds to the time of its process. */
export function compiled(name: string): string {
  const outfile = beside(`../../node_modules/.cache/backfill/bench/${name}.mjs`);
  buildSync({
    entryPoints: [beside(`${name}.ts`)],
    outfile,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  });
  return outfile;
}

/** Starts `node` with these arguments. `ended` gives what the whole process took, or fails if the process did. */
export function start(args: string[], { env, cwd }: Options = {}) {
  const began = performance.now();
  const child = spawn(process.execPath, ['--require', beside('usage.cjs'), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const output = (descriptor: number) => text(child.stdio[descriptor] as Readable);
  const ended = Promise.all([once(child, 'exit'), output(1), output(2), output(3)]).then(
    ([[code, signal], stdout, stderr, usage]): Timing => {
      const seconds = (performance.now() - began) / 1000;
      if (code !== 0) throw new Error(`node ${args[0]} ended with ${signal ?? code}:\n${stdout}${stderr}`);
      const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(usage);
      return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6, stdout };
    },
  );
  return { child, ended };
}

export const timed = (args: string[], options?: Options) => start(args, options).ended;

/** Runs `work` with the URL of a source that has this many filings. */
export async function withSource(rows: number, latency: number, work: (url: string) => Promise<void>) {
  const child = spawn(process.execPath, [compiled('source'), `${rows}`, `${latency}`], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  try {
    const failed = once(child, 'exit').then(() => Promise.reject(new Error('The source did not start.')));
    const [line] = await Promise.race([once(child.stdout, 'data'), failed]);
    return await work(String(line).trim());
  } finally {
    child.stdin.end();
  }
}
