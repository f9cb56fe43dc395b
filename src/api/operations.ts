import { backfill, phrase, spellPhrase } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import { parseRange } from '../core/period.js';
import { acceptGaps, listGaps } from '../operations/gaps/gaps.js';
import { probeSources } from '../operations/probe/probe.js';
import { dropDataset } from '../operations/rekey/drop.js';
import { rekey as rebuild } from '../operations/rekey/rekey.js';
import { reconcileSources } from '../operations/verify/reconcile.js';
import type { SampleOptions } from '../operations/verify/sample-result.js';
import { verifySample } from '../operations/verify/verify-sample.js';
import { verifyAgainstSources } from '../operations/verify/verify-sources.js';
import type { Database } from '../store/db/database.js';
import type { Store } from '../store/store.js';
import type { DatasetContext } from '../sync/context.js';
import { planRun } from '../sync/dry-run.js';
import type { GapOptions, RunSelection } from '../sync/options.js';
import { repairGaps, runDataset } from '../sync/run.js';
import { sourcesNamed } from '../sync/stream.js';
import type { Plan, Summary } from '../sync/summary.js';
import type { DatasetAccess } from './dataset-access.js';
import { emptyStore } from './empty-store.js';
import type { Distribution, DropOptions, GapsOptions, ReconcileOptions, RekeyOptions, VerifyOptions } from './types.js';

/** Refuses a wrong range or source before a database is opened for it. */
function checkSelection({ dataset, clock }: DatasetAccess, options: GapOptions): void {
  parseRange(options, dataset.timezone, clock.now());
  sourcesNamed(dataset, options.source);
}

/** Requests under a quota are counted in the database, so even a command that stores nothing then opens it. */
export const hasQuota = ({ dataset }: DatasetAccess): boolean => dataset.sources.some(({ http }) => http.quota);

/** For what needs several processes at once. */
async function serverOf(access: DatasetAccess, what: string): Promise<Database> {
  if (access.isServer) return access.database();
  throw new UsageError(
    `${what} needs a Postgres server, since the embedded database serves one process. Set BACKFILL_DATABASE_URL or --database to postgres://user@host/name.`,
  );
}

async function inContext(
  access: DatasetAccess,
  { distributed }: Distribution,
  work: (context: DatasetContext) => Promise<Summary>,
): Promise<Summary> {
  if (!distributed) return work(await access.context());
  const database = await serverOf(access, '--distributed');
  const { withWorkers } = await import('../sync/workers/dispatcher.js');
  return withWorkers(database, await access.context(), work);
}

export async function plan(access: DatasetAccess, options: RunSelection): Promise<Plan> {
  checkSelection(access, options);
  return planRun(await access.readingContext(), options);
}

export async function run(access: DatasetAccess, options: RunSelection & Distribution): Promise<Summary> {
  checkSelection(access, options);
  // A call that cannot be planned must leave no new database behind.
  if (access.isNew()) await plan(access, options);
  return inContext(access, options, (context) => runDataset(context, options));
}

async function handleGaps(access: DatasetAccess, { list, accept, ...options }: GapsOptions): Promise<Summary> {
  checkSelection(access, options);
  if (accept !== undefined) {
    if (list) throw new UsageError('--list and --accept do not go together. Keep one.');
    if (accept.trim() === '') throw new UsageError('--accept needs a reason, which reports will show.');
    return acceptGaps(await access.readingContext(), options, accept);
  }
  if (list || access.isNew()) return listGaps(await access.readingContext(), options);
  return inContext(access, options, (context) => repairGaps(context, options));
}

export async function gaps(access: DatasetAccess, options: GapsOptions): Promise<Summary> {
  const summary = await handleGaps(access, options);
  if ((await (await access.readingContext()).store.runs()).length === 0) {
    const note = phrase`Nothing has been asked for yet, so nothing is a gap. Start with ${backfill('--from', 'DATE')}.`;
    access.emit({ type: 'log', level: 'info', message: spellPhrase(note, access.target) });
  }
  return summary;
}

export async function verifySources(
  access: DatasetAccess,
  { sample, ...options }: VerifyOptions & GapOptions & Partial<SampleOptions>,
) {
  checkSelection(access, options);
  if (sample !== undefined) return verifySample(await access.readingContext(), { ...options, sample });
  if (options.seed !== undefined) throw new UsageError('--seed repeats a draw, so it needs --sample.');
  // Where nothing is stored, it is refused before it could repair anything.
  return verifyAgainstSources(await access.readingContext(), options);
}

export async function reconcile(access: DatasetAccess, options: ReconcileOptions) {
  checkSelection(access, options);
  return reconcileSources(await access.readingContext(), options);
}

export async function verifyFile(access: DatasetAccess, file: string, { repair }: VerifyOptions) {
  const { verifyTotals } = await import('../operations/verify/verify-totals.js');
  if (access.isNew()) {
    // Only a repair that the file calls for creates the database.
    const result = await verifyTotals(await access.readingDatabase(), await access.readingContext(), file);
    if (!repair || result.ok) return result;
  }
  return verifyTotals(await access.database(), await access.context(), file, { repair });
}

export async function probe(access: DatasetAccess, options: GapOptions) {
  if (options.from === undefined) throw new UsageError('probe needs --from: the start of a range with many records.');
  checkSelection(access, options);
  // The database is opened by the first write, which comes after all that can refuse the call.
  const store: Store = {
    ...emptyStore,
    prepare: async (...given) => (await access.context()).store.prepare(...given),
    remember: async (...given) => (await access.context()).store.remember(...given),
  };
  return probeSources(access.isNew() && !hasQuota(access) ? { ...access, store } : await access.context(), options);
}

export async function rekey(access: DatasetAccess, { dryRun }: RekeyOptions) {
  if (access.isNew()) throw new UsageError('Nothing is stored yet, so there is nothing to rekey.');
  return rebuild(await access.database(), access.dataset, access.clock, { dryRun });
}

export async function drop(access: DatasetAccess, { yes }: DropOptions) {
  const { name } = access.dataset;
  if (!yes)
    throw new UsageError(
      phrase`This removes ${name} with its history and ledger, for good. To do so, run ${backfill('drop', '--yes')}.`,
    );
  return { dataset: name, dropped: !access.isNew() && (await dropDataset(await access.database(), name)) };
}

export async function worker(access: DatasetAccess): Promise<never> {
  const database = await serverOf(access, 'A worker');
  const { workOnQueue } = await import('../sync/workers/worker.js');
  return workOnQueue(database, access, async () => (await access.withPartitions()).dataset);
}
