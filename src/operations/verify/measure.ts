import { group } from 'd3-array';
import type { DatasetConfig } from '../../config/dataset.js';
import { hull } from '../../core/span.js';
import type { Database } from '../../store/db/database.js';
import { takeSnapshot } from '../../store/queries/snapshot.js';
import { storedDataset } from '../../store/queries/stored-dataset.js';
import { groupsQuery } from '../../store/queries/totals.js';
import { type TotalsCheck, untypedText } from './checks.js';
import { createTally } from './tally.js';

/** Measures, in one query, checks that filter on the same fields and add up the same thing. */
async function measureAlike(
  database: Database,
  dataset: DatasetConfig,
  checks: readonly TotalsCheck[],
  signal: AbortSignal,
) {
  const [first] = checks;
  const span = hull(checks.map((check) => check.span));
  if (!first || !span) return [];
  const fields = [...first.filters.keys()];
  const tally = createTally(checks.map(({ span, filters }) => ({ span, values: [...filters.values()] })));
  const [stored, groups] = await takeSnapshot(database, signal, async (run) => {
    const stored = await storedDataset(run, dataset);
    return [stored, stored && groupsQuery(dataset, stored, { span, bounds: tally.bounds, fields, sum: first.sum })];
  });
  const isTyped = fields.map((field) => stored?.fields.some(({ name, type }) => name === field && type));
  const canonical = (value: string | null, index: number) =>
    value === null || isTyped[index] ? value : untypedText(value);
  try {
    for await (const batch of groups.batches()) {
      for (const each of batch) tally.add({ ...each, values: each.values.map(canonical) });
    }
  } finally {
    await groups.close();
  }
  return tally.totals();
}

/** What the current records give for each check, as a canonical decimal. */
export async function measure(
  database: Database,
  dataset: DatasetConfig,
  checks: readonly TotalsCheck[],
  signal: AbortSignal,
) {
  const kinds = group(checks, ({ sum, filters }) => JSON.stringify([sum, ...filters.keys()]));
  const actuals = new Map<TotalsCheck, string | undefined>();
  for (const alike of kinds.values()) {
    const totals = await measureAlike(database, dataset, alike, signal);
    for (const [index, check] of alike.entries()) actuals.set(check, totals[index]);
  }
  return checks.map((check) => ({ check, actual: actuals.get(check) ?? '0' }));
}
