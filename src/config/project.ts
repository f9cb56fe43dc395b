// Loads the datasets of a config, in order of dependency.
import { isAbsolute, join } from 'node:path';
import { UsageError } from '../core/errors.js';
import { isKeys, withDefaults } from './defaults.js';
import { type Environment, expandVariables } from './environment.js';
import { type ConfigDocument, readConfigFile, refusalOf } from './load.js';
import { ConfigProblem, didYouMean, type KeyPath } from './problem.js';
import { defaultsSchema, projectSchema } from './project-schema.js';
import { type LoadedDataset, loadForReading } from './unset-variables.js';

export interface ProjectMember extends LoadedDataset {
  /** The datasets that its partitions come from. */
  readonly parents: readonly string[];
}

export const isProjectConfig = (written: unknown): written is Record<string, unknown> =>
  isKeys(written) && ('datasets' in written || 'defaults' in written) && !('sources' in written);

const refuse = (document: ConfigDocument, place: KeyPath, message: string): never => {
  throw refusalOf(document, [new ConfigProblem(place, message)]);
};

function checkKeys(project: ConfigDocument, place: KeyPath, keys: object, shape: object): void {
  const known = Object.keys(shape);
  const unknown = Object.keys(keys).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const hint = Object.hasOwn(defaultsSchema.shape, unknown) ? ' It goes under `defaults`' : didYouMean(unknown, known);
  refuse(project, [...place, unknown], `unknown key \`${unknown}\`.${hint}`);
}

function readMember(project: ConfigDocument, entry: unknown, place: KeyPath): ConfigDocument {
  if (isKeys(entry))
    return { written: entry, folder: project.folder, describe: (inner) => project.describe([...place, ...inner]) };
  if (typeof entry !== 'string') return refuse(project, place, "expected a dataset, or the path of a dataset's file");
  const member = readConfigFile(
    isAbsolute(entry) ? entry : join(project.folder, entry),
    `Check the path at ${project.describe(place)}`,
  );
  if (isProjectConfig(member.written)) refuse(project, place, `${entry} is a project. List its datasets here instead`);
  return member;
}

function documentsOf(project: ConfigDocument): ConfigDocument[] {
  if (!isProjectConfig(project.written)) return [project];
  checkKeys(project, [], project.written, projectSchema.shape);
  const { datasets } = project.written;
  const defaults = project.written.defaults ?? {};
  if (!isKeys(defaults)) return refuse(project, ['defaults'], 'expected keys and values');
  checkKeys(project, ['defaults'], defaults, defaultsSchema.shape);
  if (!Array.isArray(datasets) || datasets.length === 0)
    return refuse(project, ['datasets'], 'expected a list of at least one dataset. Start each with a dash');
  return datasets.map((entry, index) =>
    withDefaults(readMember(project, entry, ['datasets', index]), defaults, project),
  );
}

/** Each `dataset` under the `partitions` of a config that has passed its check. */
function parentsIn({ written }: ConfigDocument, env: Environment): { name: string; place: KeyPath }[] {
  const { sources } = written as { sources: { partitions?: Record<string, unknown> | null }[] };
  return sources.flatMap(({ partitions }, index) =>
    Object.entries(partitions ?? {}).flatMap(([key, from]) => {
      if (!isKeys(from) || typeof from.dataset !== 'string') return [];
      const name = String(expandVariables(from.dataset, env).expanded);
      return [{ name, place: ['sources', index, 'partitions', key, 'dataset'] }];
    }),
  );
}

/** Parents before their children, and otherwise as listed. */
export function inOrderOfDependency(members: ReadonlyMap<string, ProjectMember>): ProjectMember[] {
  const ordered = new Set<ProjectMember>();
  const visit = (name: string, path: readonly string[]) => {
    const member = members.get(name);
    if (!member || ordered.has(member)) return;
    if (path.includes(name)) {
      const cycle = [...path.slice(path.indexOf(name)), name].join(' -> ');
      throw new UsageError(
        `These datasets take their partitions from each other in a cycle: ${cycle}. Give one of them a list or a file of values.`,
      );
    }
    for (const parent of member.parents) visit(parent, [...path, name]);
    ordered.add(member);
  };
  for (const name of members.keys()) visit(name, []);
  return [...ordered];
}

/** Takes a project, or the config of one dataset. */
export function loadMembers(config: ConfigDocument, env: Environment, now: number): ProjectMember[] {
  const loaded = documentsOf(config).map((document) => ({ document, ...loadForReading(document, env, now) }));
  const names = loaded.map(({ dataset }) => dataset.name);
  const members = new Map<string, ProjectMember>();
  for (const { document, dataset, refusal } of loaded) {
    if (members.has(dataset.name)) refuse(document, ['dataset'], `two datasets are called ${dataset.name}. Rename one`);
    const parents = parentsIn(document, env);
    for (const { name, place } of parents.filter(({ name }) => !names.includes(name))) {
      const fix = isProjectConfig(config.written)
        ? didYouMean(name, names)
        : ' List both in a project, under `datasets`, and give that as --config';
      refuse(document, place, `the config has no dataset ${name}.${fix}`);
    }
    members.set(dataset.name, { dataset, refusal, parents: parents.map(({ name }) => name) });
  }
  return inOrderOfDependency(members);
}
