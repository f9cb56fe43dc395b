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
  const limits = checks.map(({ span, filters }) => ({ span, values: [...filters.values()] }));
  const [tally, copyTally] = [createTally(limits), createTally(limits)];
  const [stored, groups] = await takeSnapshot(database, signal, async (run) => {
    const stored = await storedDataset(run, dataset);
    return [stored, stored && groupsQuery(dataset, stored, { span, bounds: tally.bounds, fields, sum: first.sum })];
  });
  const isTyped = fields.map((field) => stored?.fields.some(({ name, type }) => name === field && type));
  const canonical = (value: string | null, index: number) =>
    value === null || isTyped[index] ? value : untypedText(value);
  try {
    for await (const batch of groups.batches()) {
      for (const each of batch) {
        const values = each.values.map(canonical);
        tally.add({ ...each, values });
        if (each.copies !== '0') copyTally.add({ ...each, values, amount: each.copies });
      }
    }
  } finally {
    await groups.close();
  }
  const copies = copyTally.totals();
  return tally.totals().map((actual, index) => ({ actual, copies: copies[index] ?? '0' }));
}

/** What the current records give for each check, and what their further copies would add, as canonical decimals. */
export async function measure(
  database: Database,
  dataset: DatasetConfig,
  checks: readonly TotalsCheck[],
  signal: AbortSignal,
) {
  const kinds = group(checks, ({ sum, filters }) => JSON.stringify([sum, ...filters.keys()]));
  const actuals = new Map<TotalsCheck, { actual: string; copies: string } | undefined>();
  for (const alike of kinds.values()) {
    const totals = await measureAlike(database, dataset, alike, signal);
    for (const [index, check] of alike.entries()) actuals.set(check, totals[index]);
  }
  return checks.map((check) => ({ check, actual: '0', copies: '0', ...actuals.get(check) }));
}
