import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Starts `node` with these arguments. `ended` gives what the whole process took, or fails if the process did. */
export function start(args, { env, cwd } = {}) {
  const began = performance.now();
  const child = spawn(process.execPath, ['--require', beside('usage.cjs'), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const outputs = child.stdio.slice(1).map(text);
  const ended = Promise.all([once(child, 'exit'), ...outputs]).then(([[code, signal], stdout, stderr, usage]) => {
    const seconds = (performance.now() - began) / 1000;
    if (code !== 0) throw new Error(`node ${args[0]} ended with ${signal ?? code}:\n${stdout}${stderr}`);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(usage);
    return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6, stdout };
  });
  return { child, ended };
}

export const timed = (args, options) => start(args, options).ended;

/** Runs `work` with the URL of a source that has this many filings. */
export async function withSource(rows, latency, work) {
  const child = spawn(process.execPath, [beside('source.mjs'), rows, latency], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    const failed = once(child, 'exit').then(() => Promise.reject(new Error('The source did not start.')));
    const [line] = await Promise.race([once(child.stdout, 'data'), failed]);
    return await work(String(line).trim());
  } finally {
    child.stdin.end();
  }
}
