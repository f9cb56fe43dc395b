import { didYouMean } from '../config/problem.js';
import { UsageError } from '../model/errors.js';
import { parseRange } from '../model/period.js';
import { acceptGaps, listGaps } from '../run/gaps.js';
import type { GapOptions, RunOptions } from '../run/options.js';
import { planRun, repairGaps, runDataset } from '../run/run.js';
import type { Session } from '../run/session.js';
import type { Plan, Summary } from '../run/summary.js';
import type { Database } from '../store/database.js';
import type { Distribution, GapsOptions } from './types.js';
import type { Workspace } from './workspace.js';

/** Refuses a wrong range or source before a database is opened for it. */
export function checkSelection({ dataset, clock }: Workspace, options: GapOptions): void {
  parseRange(options, dataset.timezone, clock.now());
  const names = dataset.sources.map(({ name }) => name);
  if (options.source !== undefined && !names.includes(options.source))
    throw new UsageError(`--source: the config has no source "${options.source}".${didYouMean(options.source, names)}`);
}

/** For what needs several processes at once. */
export async function serverOf(workspace: Workspace, what: string): Promise<Database> {
  if (workspace.isServer) return workspace.database();
  throw new UsageError(
    `${what} needs a Postgres server, since the embedded database serves one process. Set BACKFILL_DATABASE_URL or --database to postgres://user@host/name.`,
  );
}

async function inSession(
  workspace: Workspace,
  { distributed }: Distribution,
  work: (session: Session) => Promise<Summary>,
): Promise<Summary> {
  if (!distributed) return work(await workspace.session());
  const database = await serverOf(workspace, '--distributed');
  const { withWorkers } = await import('../distributed/dispatcher.js');
  return withWorkers(database, await workspace.session(), work);
}

export async function plan(workspace: Workspace, options: RunOptions): Promise<Plan> {
  checkSelection(workspace, options);
  return planRun(await workspace.readingSession(), options);
}

export async function run(workspace: Workspace, options: RunOptions & Distribution): Promise<Summary> {
  checkSelection(workspace, options);
  // A call that cannot be planned must leave no new database behind.
  if (workspace.isNew()) await plan(workspace, options);
  return inSession(workspace, options, (session) => runDataset(session, options));
}

export async function gaps(workspace: Workspace, { list, accept, ...options }: GapsOptions): Promise<Summary> {
  checkSelection(workspace, options);
  if (accept !== undefined) {
    if (list) throw new UsageError('--list and --accept do not go together. Keep one.');
    if (accept.trim() === '') throw new UsageError('--accept needs a reason, which reports will show.');
    return acceptGaps(await workspace.readingSession(), options, accept);
  }
  if (list || workspace.isNew()) return listGaps(await workspace.readingSession(), options);
  return inSession(workspace, options, (session) => repairGaps(session, options));
}
