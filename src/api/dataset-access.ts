import type { DatasetConfig } from '../config/dataset.js';
import { loadModules } from '../config/load-modules.js';
import type { ProjectMember } from '../config/project.js';
import type { Budget } from '../source/http/budget.js';
import { createLocalPacer, type Pacer } from '../source/http/pacer.js';
import { createStore } from '../store/open-store.js';
import type { DatasetContext } from '../sync/context.js';
import { derivePartitions } from '../sync/derive-partitions.js';
import type { DatabaseAccess } from './database-access.js';
import { emptyStore } from './empty-store.js';
import type { ProjectAccess } from './project-access.js';

/** A loaded config and its database. */
export interface DatasetAccess extends Omit<DatasetContext, 'store'>, DatabaseAccess {
  /** Its dataset has the partitions that parents and files give at present. */
  context(): Promise<DatasetContext>;
  /** For work that only reads. It creates no database: a new one is seen as empty. */
  readingContext(): Promise<DatasetContext>;
  /** The same access, with the sources' modules run and their functions in `dataset`. */
  withModules(): Promise<DatasetAccess>;
  /** The same access, with the partitions that parents and files give in `dataset`, once and for all its contexts. */
  withPartitions(): Promise<DatasetAccess>;
}

/** What the datasets share while one call goes through a project. */
export interface ProjectCall {
  readonly pacer: Pacer;
  /** Made by the first run, from its options. */
  budget?: Budget;
  /** The datasets that have failed, or whose run has ended incomplete. */
  readonly failed: Set<string>;
  /** The caller's own output has thrown, which ends the call for all datasets. */
  hasOutputFailed?: boolean;
}

export function accessDataset(project: ProjectAccess, member: ProjectMember, call?: ProjectCall): DatasetAccess {
  const { members, isProject, storage, clock, env, emit, signal } = project;
  const target = isProject ? { ...project.target, dataset: member.dataset.name } : project.target;
  const shared = { clock, env, emit, signal, target, localPacer: call?.pacer };

  function parent(name: string): Promise<DatasetContext> {
    const found = members.find(({ dataset }) => dataset.name === name);
    if (!found) throw new Error(`The project has no dataset ${name}`);
    return accessDataset(project, found, call).readingContext();
  }

  async function derive(dataset: DatasetConfig): Promise<DatasetConfig> {
    if (!dataset.sources.some(({ partitionsFrom }) => partitionsFrom)) return dataset;
    const db = storage.isNew() ? null : (await storage.database()).db;
    return derivePartitions(dataset, { db, clock, parent, failed: call?.failed ?? new Set() });
  }

  let loading: Promise<DatasetConfig> | undefined;
  function accessTo(dataset: DatasetConfig, isDerived: boolean): DatasetAccess {
    const derived = async () => (isDerived ? dataset : derive(dataset));
    const context = async (): Promise<DatasetContext> => {
      const dataset = await derived();
      const store = createStore(await storage.database(), dataset, clock);
      return { ...shared, dataset, store, budget: call?.budget, localPacer: call?.pacer ?? createLocalPacer(clock) };
    };
    return {
      ...storage,
      ...shared,
      dataset,
      context,
      readingContext: async () =>
        storage.isNew() ? { ...shared, dataset: await derived(), store: emptyStore } : context(),
      async withModules() {
        loading ??= loadModules(member.dataset);
        return accessTo(await loading, false);
      },
      withPartitions: async () => accessTo(await derived(), true),
    };
  }
  return accessTo(member.dataset, false);
}
