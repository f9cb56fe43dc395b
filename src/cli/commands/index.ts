import type { Command } from '../command.js';
import { inCycles, onAny, onEach, withOneReport } from '../on-project.js';
import { demo } from './demo.js';
import { drop } from './drop.js';
import { dump } from './dump.js';
import { exportCommand } from './export.js';
import { gaps } from './gaps.js';
import { initCommand } from './init.js';
import { lag } from './lag.js';
import { preview } from './preview.js';
import { probe } from './probe.js';
import { reconcile } from './reconcile.js';
import { rekey } from './rekey.js';
import { restore } from './restore.js';
import { run } from './run.js';
import { sql } from './sql.js';
import { status } from './status.js';
import { verify } from './verify.js';
import { watch } from './watch.js';
import { worker } from './worker.js';

/** In the order that `--help` lists them. One that is not wrapped takes a single dataset, or sees to a project itself. */
export const commands: readonly Command[] = [
  onEach(run),
  initCommand,
  onEach(gaps),
  withOneReport(status),
  onEach(verify),
  reconcile,
  exportCommand,
  onAny(sql),
  inCycles(watch),
  preview,
  onEach(probe),
  onEach(lag),
  onEach(rekey),
  worker,
  dump,
  restore,
  drop,
  demo,
];
