import type { Command } from '../command.js';
import { exportCommand } from './export.js';
import { gaps } from './gaps.js';
import { run } from './run.js';
import { sql } from './sql.js';
import { verify } from './verify.js';
import { watch } from './watch.js';

/** In the order that `--help` lists them. */
export const commands: readonly Command[] = [run, gaps, verify, exportCommand, sql, watch];
