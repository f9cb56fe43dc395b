import type { DatasetConfig } from '../../config/dataset.js';
import { countEdits, decideKey } from '../../history/decide.js';
import { createEvidence } from '../../history/evidence.js';
import { type Rules, type SourceRules, sourceRules } from '../../history/rules.js';
import type { Version } from '../../history/version.js';
import { weighKey } from '../../history/weigh.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import type { Write } from '../db/transaction.js';
import { readFindings } from '../ledger/ledger.js';
import { deleteMisses } from './misses.js';
import { applyEdits, type LoadedMiss, type LoadedVersion, loadKeys } from './open-keys.js';
import { createRowMakers } from './row-makers.js';

/** The rules without the ledger, which changes from one transaction to the next. */
export type Policy = Omit<Rules, 'evidence'>;

export function policyOf(dataset: DatasetConfig, catalog: Catalog, now: number, holds: ReadonlySet<number>): Policy {
  const sources = new Map<number, SourceRules>();
  const listed = new Set<number>();
  for (const { id, name, rank } of catalog.sources) {
    const source = dataset.sources.find((each) => each.name === name);
    sources.set(id, { ...sourceRules(dataset, source, rank, now), ...(holds.has(id) && { leftover: 'hold' }) });
    const labels = new Set(source?.partitions.map(({ label }) => label));
    for (const stream of catalog.streams)
      if (stream.source === id && labels.has(stream.partition)) listed.add(stream.id);
  }
  return {
    timeMoves: dataset.time_moves,
    source: (id) => sources.get(id) ?? sourceRules(dataset, undefined, Infinity, now),
    isListed: (stream) => listed.has(stream),
  };
}

export async function loadCases(db: Db, catalog: Catalog, policy: Policy, keys: readonly string[], withRaw: boolean) {
  const cases = await loadKeys(db, catalog, keys, withRaw);
  const asksWindows = (row: Version) => policy.source(row.source).missedBy === 'windows';
  const streams = new Set(cases.flat().flatMap((row) => (asksWindows(row) ? row.streams : [])));
  const ledger = await readFindings(db, catalog, [...streams]);
  return { cases, ledger, rules: { ...policy, evidence: createEvidence(ledger) } };
}

export interface Batch {
  readonly dataset: DatasetConfig;
  readonly policy: Policy;
  readonly keys: readonly string[];
  readonly runStartedAt: number;
  /** Decides also the keys with a question open, by keeping their rows. */
  readonly askNothing?: boolean;
}

/** Settles the keys, and gives what that changed and the canonical fields of rows that now share one. */
export async function settleKeys(write: Write, { dataset, policy, keys, runStartedAt, askNothing }: Batch) {
  const { cases, rules } = await loadCases(write.tx, write.catalog, policy, keys, true);
  const makerOf = createRowMakers(dataset, write.catalog);
  const known = new Map<Version, Map<string, string>>();
  const fieldsOf = (row: Version) => {
    const fields = known.get(row) ?? makerOf(row.streams[0]).comparable((row as LoadedVersion).raw);
    known.set(row, fields);
    return fields;
  };
  const decisions = cases.flatMap((versions) => {
    const weighing = weighKey(versions, rules);
    return weighing.asks.length === 0 || askNothing ? [decideKey(versions, weighing, fieldsOf)] : [];
  });
  const edits = decisions.flatMap((decision) => [...decision.edits]);
  await applyEdits(write, edits);
  await deleteMisses(
    write,
    decisions.flatMap(({ spent }) => spent.map(([, miss]) => (miss as LoadedMiss).address)),
  );
  return {
    counts: countEdits(
      edits.map(([, edit]) => edit),
      runStartedAt,
    ),
    collisions: decisions.flatMap(({ collision }) => {
      if (collision.length === 0) return [];
      const places = write.catalog.streams.filter(({ id }) => collision.some(({ streams }) => streams.includes(id)));
      return [{ rows: collision.map(fieldsOf), places }];
    }),
  };
}
