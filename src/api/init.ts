import { systemClock } from '../core/clock.js';
import { spellCommand } from '../core/command-line.js';
import { writeNewConfig } from '../operations/init/init.js';
import type { InitResult } from '../operations/results.js';
import { checkOptions } from './check-options.js';
import type { InitOptions } from './types.js';

export async function initConfig(options: InitOptions): Promise<InitResult> {
  checkOptions('init', options);
  const { target, env = process.env, signal = new AbortController().signal, onProgress: emit = () => {} } = options;
  signal.throwIfAborted();
  const surroundings = { env, emit, signal, clock: systemClock(env.BACKFILL_NOW) };
  const { next, ...result } = await writeNewConfig({ ...options, database: target?.database }, surroundings);
  return { ...result, next: spellCommand(next, target) };
}
