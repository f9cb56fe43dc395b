import type { Command } from '../command.js';
import { gaps } from './gaps.js';
import { run } from './run.js';

/** In the order that `--help` lists them. */
export const commands: readonly Command[] = [run, gaps];
