import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { NODE_FLAGS } from './node-flags.js';

/** The built command. `npm test` builds it first. */
export const MAIN = process.env.TEST_CLI ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** A directory that goes with the test, and `backfill` run in it. Arguments are a list, or a text split at spaces. */
export function project(config = undefined, env = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'backfill-test-'));
  const calls = [];
  onTestFinished(async () => {
    for (const { child } of calls) child.kill('SIGKILL');
    await Promise.all(calls.map(({ done }) => done));
    rmSync(dir, { recursive: true, force: true });
  });
  const write = (name, content) =>
    writeFileSync(join(dir, name), content.constructor === Object ? JSON.stringify(content) : content);
  if (config) write('backfill.json', config);

  const start = (args, moreEnv = {}) => {
    const words = Array.isArray(args) ? args : args.split(' ').filter(Boolean);
    const { PATH, HOME } = process.env;
    // Nothing may depend on the machine's zone or language.
    const base = { PATH, HOME, TZ: 'America/St_Johns', LANG: 'fr_FR.UTF-8', BACKFILL_NOW: '2026-06-15T12:00:00Z' };
    const child = spawn(process.execPath, [...NODE_FLAGS, MAIN, ...words], {
      cwd: dir,
      env: { ...base, ...env, ...moreEnv },
    });
    const call = { child, stdout: '', stderr: '', code: null, done: null };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        call[name] += text;
      });
    }
    call.done = new Promise((done) =>
      child.on('close', (code, signal) => done(Object.assign(call, { code: code ?? signal }))),
    );
    calls.push(call);
    return call;
  };
  /** Throws unless the exit code is `expected`. */
  const run = async (args, expected = 0, moreEnv = {}) => {
    const call = await start(args, moreEnv).done;
    if (call.code === expected) return call;
    throw new Error(`backfill ${args} gave exit ${call.code}, not ${expected}:\n${call.stdout}${call.stderr}`);
  };
  const json = async (args, expected = 0, moreEnv = {}) =>
    JSON.parse((await run(Array.isArray(args) ? [...args, '--json'] : `${args} --json`, expected, moreEnv)).stdout);
  const read = (name) => readFileSync(join(dir, name), 'utf8');
  return { dir, start, run, json, write, read, files: () => readdirSync(dir).sort() };
}
