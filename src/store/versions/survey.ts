import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { toTime, toUnits } from '../../core/grid.js';
import { intersection, type Span, union } from '../../core/span.js';
import { groupBy } from '../../history/evidence.js';
import { isMassWithdrawal, mayBeMassWithdrawal } from '../../history/rules.js';
import { type Ask, weighKey } from '../../history/weigh.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { instant, within } from '../db/sql-values.js';
import { readFindings } from '../ledger/ledger.js';
import { readRun } from '../ledger/runs.js';
import type { RefetchRequest, SettleOptions } from '../store.js';
import { nextOpenKeys } from './open-keys.js';
import { loadCases, type Policy, policyOf } from './settling.js';

export interface Survey {
  readonly anyOpen: boolean;
  readonly questions: RefetchRequest[];
  /** By source, how many withdrawals are held back. */
  readonly held: ReadonlyMap<number, number>;
  readonly runStartedAt: number;
  /** Nothing later can be asked for in this run. */
  readonly horizon: number;
}

/** The source's rows that were stored before the run, in the windows that it completed. */
async function countAskedAgain(db: Db, catalog: Catalog, source: number, run: number): Promise<number> {
  const streams = catalog.streams.filter((stream) => stream.source === source).map(({ id }) => id);
  const whole = (await readFindings(db, catalog, streams)).filter(
    (finding) => finding.run === run && finding.outcome === 'complete',
  );
  const asked = [...new Set(whole.map(({ stream }) => stream))];
  const began = (await readRun(db, catalog, run))?.startedAt ?? Infinity;
  const spans = whole.some(({ span }) => !span) ? [null] : union(whole.flatMap(({ span }) => span ?? []));
  let count = 0;
  for (const span of spans) {
    const { rows } = await sql<{ count: number }>`
      select count(*)::float8 as count from ${versionsOf(catalog)}
      where (gone_at is null and source = ${source} and ${within('at', span)})
        and streams && ${asked}::int[] and seen_at < ${instant(began)}`.execute(db);
    count += rows[0]?.count ?? 0;
  }
  return count;
}

/** Each loss is held against the run that first saw it, so a later run over other time does not wave it through. */
async function findHolds(db: Db, catalog: Catalog, doubted: Map<number, Map<number, number>>) {
  const held = new Map<number, number>();
  for (const [source, byRun] of doubted) {
    const total = [...byRun.values()].reduce((sum, missing) => sum + missing);
    for (const [run, missing] of byRun) {
      if (held.has(source) || !mayBeMassWithdrawal(missing)) continue;
      if (isMassWithdrawal(missing, await countAskedAgain(db, catalog, source, run))) held.set(source, total);
    }
  }
  return held;
}

/** Whole units, as far as the source reaches. */
function widen({ span, source }: Ask, policy: Policy): Span | null {
  const { grid, reach } = policy.source(source);
  return span && grid && intersection(toTime(grid, toUnits(grid, span)), reach);
}

function questionsOf(asks: readonly Ask[], catalog: Catalog): RefetchRequest[] {
  const byStream = groupBy(asks, ({ stream }) => stream);
  return catalog.streams.flatMap(({ id, source, partition }) => {
    const own = byStream.get(id);
    if (!own) return [];
    const stream = { source: catalog.sources.find((each) => each.id === source)?.name ?? '', partition };
    const spans = own.some(({ span }) => !span) ? [null] : union(own.flatMap(({ span }) => span ?? []));
    return spans.map((span) => ({ stream, span }));
  });
}

/** Looks at every open key, and changes nothing. */
export async function survey(db: Db, dataset: DatasetConfig, catalog: Catalog, options: SettleOptions, now: number) {
  const runStartedAt = (await readRun(db, catalog, options.run))?.startedAt ?? now;
  const horizon = Math.min(now, runStartedAt);
  const policy = policyOf(dataset, catalog, horizon, new Set());
  const asks = new Map<string, Ask>();
  const doubted = new Map<number, Map<number, number>>();
  let keys = await nextOpenKeys(db, catalog, undefined);
  const anyOpen = keys.length > 0;
  for (; keys.length > 0; keys = await nextOpenKeys(db, catalog, keys.at(-1))) {
    const { cases, ledger, rules } = await loadCases(db, catalog, policy, keys, false);
    const runOf = new Map<number | undefined, number>(ledger.map(({ answer, run }) => [answer, run]));
    for (const weighing of cases.map((versions) => weighKey(versions, rules))) {
      for (const ask of weighing.asks) {
        const span = widen(ask, policy);
        asks.set(`${ask.stream} ${span?.start} ${span?.end} ${ask.confirms}`, { ...ask, span });
      }
      for (const row of weighing.doubted) {
        const run = runOf.get(rules.evidence.firstToMiss(row, policy.source(row.source))) ?? options.run;
        const byRun = doubted.get(row.source) ?? new Map<number, number>();
        doubted.set(row.source, byRun.set(run, (byRun.get(run) ?? 0) + 1));
      }
    }
  }
  const asked = new Set(catalog.sources.filter(({ name }) => options.sources.includes(name)).map(({ id }) => id));
  // Leave to withdraw is given for the sources of this run only.
  if (options.allowWithdrawals) for (const source of asked) doubted.delete(source);
  const held = await findHolds(db, catalog, doubted);
  const open = [...asks.values()].filter(
    ({ source, confirms }) => asked.has(source) && !(confirms && held.has(source)),
  );
  return { anyOpen, questions: questionsOf(open, catalog), held, runStartedAt, horizon } satisfies Survey;
}
