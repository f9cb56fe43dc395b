import { didYouMean } from '../config/problem.js';
import { UsageError } from '../core/errors.js';
import { parseRange } from '../core/period.js';
import { acceptGaps, listGaps } from '../operations/gaps/gaps.js';
import type { Database } from '../store/db/database.js';
import type { Store } from '../store/store.js';
import type { DatasetContext } from '../sync/context.js';
import type { GapOptions, RunOptions } from '../sync/options.js';
import { planRun, repairGaps, runDataset } from '../sync/run.js';
import type { Plan, Summary } from '../sync/summary.js';
import { emptyStore } from './empty-store.js';
import type { Distribution, GapsOptions, VerifyOptions } from './types.js';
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
  work: (session: DatasetContext) => Promise<Summary>,
): Promise<Summary> {
  if (!distributed) return work(await workspace.session());
  const database = await serverOf(workspace, '--distributed');
  const { withWorkers } = await import('../sync/workers/dispatcher.js');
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

export async function verifySources(workspace: Workspace, options: VerifyOptions & GapOptions) {
  checkSelection(workspace, options);
  const { verifyAgainstSources } = await import('../operations/verify/verify-sources.js');
  // Where nothing is stored, it is refused before it could repair anything.
  return verifyAgainstSources(await workspace.readingSession(), options);
}

export async function verifyFile(workspace: Workspace, file: string, { repair }: VerifyOptions) {
  const { verifyTotals } = await import('../operations/verify/verify-totals.js');
  if (workspace.isNew()) {
    // Only a repair that the file calls for creates the database.
    const result = await verifyTotals(await workspace.readingDatabase(), await workspace.readingSession(), file);
    if (!repair || result.ok) return result;
  }
  return verifyTotals(await workspace.database(), await workspace.session(), file, { repair });
}

export async function probe(workspace: Workspace, options: GapOptions) {
  checkSelection(workspace, options);
  const { probeSources } = await import('../operations/probe/probe.js');
  // The database is opened by the first write, which comes after all that can refuse the call.
  const store: Store = {
    ...emptyStore,
    prepare: async (...given) => (await workspace.session()).store.prepare(...given),
    remember: async (...given) => (await workspace.session()).store.remember(...given),
  };
  return probeSources(workspace.isNew() ? { ...workspace, store } : await workspace.session(), options);
}
