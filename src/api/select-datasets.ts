import { noConfig } from '../config/load.js';
import { didYouMean } from '../config/problem.js';
import { inOrderOfDependency, type ProjectMember } from '../config/project.js';
import { UsageError } from '../core/errors.js';
import { byLastServed } from '../store/queries/last-served.js';
import { hasPartitionNames } from '../sync/select-streams.js';
import type { ProjectAccess } from './project-access.js';
import type { DatasetSelection } from './project-types.js';

export const namesOf = (members: readonly ProjectMember[]): string[] => members.map(({ dataset }) => dataset.name);

/** The datasets that a call means. If none has the source or the partition, all stay, and each refuses the call. */
export function selectMembers(
  { members, origin, target }: ProjectAccess,
  selection: DatasetSelection,
): ProjectMember[] {
  if (members.length === 0 && target?.database)
    throw new UsageError(`--database names no database with a dataset. ${noConfig().message}`);
  if (members.length === 0) throw noConfig();
  const known = namesOf(members);
  const named = [selection.dataset ?? known].flat();
  if (named.length === 0 || named.some((name) => typeof name !== 'string'))
    throw new UsageError('`dataset` must be a name, or a list of at least one.');
  const unknown = named.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const holder = origin === 'database' || origin === 'dump' ? origin : 'config';
    throw new UsageError(`--dataset: the ${holder} has no dataset "${unknown}".${didYouMean(unknown, known)}`);
  }
  const chosen = members.filter(({ dataset }) => named.includes(dataset.name));
  const fitting = chosen.filter(
    ({ dataset }) =>
      dataset.sources.some(({ name }) => name === (selection.source ?? name)) && hasPartitionNames(dataset, selection),
  );
  return fitting.length > 0 ? fitting : chosen;
}

/** Parents first, and otherwise the dataset that has waited longest, so that a budget or a quota starves none. */
export async function longestWaitingFirst(
  { storage }: ProjectAccess,
  members: ProjectMember[],
): Promise<ProjectMember[]> {
  if (members.length < 2 || storage.isNew()) return members;
  const served = await byLastServed((await storage.database()).db);
  const sorted = members.toSorted((a, b) => served.indexOf(a.dataset.name) - served.indexOf(b.dataset.name));
  return inOrderOfDependency(new Map(sorted.map((member) => [member.dataset.name, member])));
}

export function onlyMember(project: ProjectAccess, name: string | undefined): ProjectMember {
  const [only, ...others] = selectMembers(project, { dataset: name });
  if (only && others.length === 0) return only;
  throw new UsageError(`This needs one dataset. Name it with --dataset: ${namesOf(project.members).join(', ')}.`);
}
