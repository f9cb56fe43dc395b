// What a method needs of a config, beyond what the database holds.
import type { ProjectMember } from '../config/project.js';
import { UsageError } from '../core/errors.js';
import type { MethodName } from './check-options.js';
import type { ProjectAccess } from './project-access.js';

interface Flags {
  readonly dryRun?: unknown;
  readonly list?: unknown;
  readonly accept?: unknown;
  readonly repair?: unknown;
  readonly withdraw?: unknown;
}

/** The methods that may ask a source. No other runs a module. */
export const FETCHING: readonly MethodName[] = [
  'run',
  'gaps',
  'verify',
  'verify with a file',
  'probe',
  'preview',
  'watch',
  'worker',
  'rekey',
];

/** The methods that need no partitions, or that derive them again as they go. */
export const WITHOUT_PARTITIONS: readonly MethodName[] = ['sql', 'dump', 'restore', 'drop', 'watch', 'worker'];

/** Whether this call sends requests, or for `rekey` passes records through settings that may hold a secret. */
function needsVariables(
  method: MethodName,
  { dryRun, list, accept, repair }: Flags,
  { dataset }: ProjectMember,
): boolean {
  if (method === 'run') return !dryRun;
  if (method === 'gaps') return !list && accept === undefined;
  if (method === 'verify with a file') return Boolean(repair);
  if (method === 'rekey') return dataset.sources.some(({ redact, module }) => redact ?? module);
  return FETCHING.includes(method);
}

/** Refuses a call that needs a config where there is none, or a variable that is not set. */
export function checkNeeds({ origin }: ProjectAccess, member: ProjectMember, method: MethodName, flags: Flags): void {
  if (!member.refusal) return;
  const isWithoutConfig = origin === 'database' || origin === 'dump';
  const needsConfig = method === 'run' || method === 'rekey' || flags.accept !== undefined;
  if (needsVariables(method, flags, member) || (isWithoutConfig && needsConfig))
    throw new UsageError(member.refusal.message);
  if (origin === 'dump' && (method === 'drop' || flags.withdraw)) throw dumpIsReadOnly();
}

export const dumpIsReadOnly = (): UsageError =>
  new UsageError('--database names a dump, which can only be read. Name a directory or a Postgres URL.');
