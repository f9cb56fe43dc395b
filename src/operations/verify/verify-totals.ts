import Big from 'big.js';
import type { DatasetConfig } from '../../config/dataset.js';
import { isoOrNull } from '../../core/iso.js';
import { union } from '../../core/span.js';
import { numberOrDigits } from '../../records/decimal.js';
import type { Database } from '../../store/db/database.js';
import { runOn, type StoredField, storedDataset } from '../../store/queries/stored-dataset.js';
import { storedFieldNames } from '../../store/queries/totals.js';
import type { DatasetContext } from '../../sync/context.js';
import { refetchSpans } from '../../sync/run.js';
import type { Summary } from '../../sync/summary.js';
import { checksOf, type TotalsCheck } from './checks.js';
import { explainChecks } from './explain-checks.js';
import { measure } from './measure.js';
import type { TotalsVerification } from './result.js';
import { hasUnknownColumn } from './totals-columns.js';
import { readTotalsFile, type TotalsTable } from './totals-table.js';

const SAMPLE = 1000;

/**
 * Lists the fields that a column may name. Stored records are searched for untyped fields only while a column is
 * unknown.
 */
async function fieldsFor(table: TotalsTable, database: Database, dataset: DatasetConfig): Promise<StoredField[]> {
  const run = runOn(database.db);
  const stored = await storedDataset(run, dataset);
  const fields = new Map<string, StoredField>((stored ?? dataset).fields.map((field) => [field.name, field]));
  const addUntyped = (names: readonly string[]) => {
    for (const name of names) if (!fields.has(name)) fields.set(name, { name });
  };
  addUntyped(dataset.fields.map(({ name }) => name));
  for (const { map, detail, partitionNames } of dataset.sources) {
    addUntyped([...Object.keys({ ...map, ...detail?.map }), ...partitionNames]);
  }
  for (const sample of [SAMPLE, null]) {
    if (stored && hasUnknownColumn(table, [...fields.keys()])) addUntyped(await storedFieldNames(run, stored, sample));
  }
  return [...fields.values()];
}

interface Measured {
  readonly check: TotalsCheck;
  readonly actual: string;
  readonly copies: string;
}

const isMetWithCopies = ({ check, actual, copies }: Measured) => Big(actual).plus(copies).eq(check.expected);

const isUnexplained = (measured: Measured) => measured.actual !== measured.check.expected && !isMetWithCopies(measured);

function copiesNote(measured: Measured): string {
  const withCopies = Big(measured.actual).plus(measured.copies).toFixed();
  const outcome = isMetWithCopies(measured) ? 'which is the whole difference' : 'which still differs';
  return `equal rows are stored once. Counted by \`_copies\` they make ${withCopies}, ${outcome}`;
}

function resultOf(measured: Measured): TotalsVerification['checks'][number] {
  const { check, actual, copies } = measured;
  return {
    line: check.line,
    expected: numberOrDigits(check.expected),
    actual: numberOrDigits(actual),
    ...(copies !== '0' && { copies: numberOrDigits(copies) }),
    ok: actual === check.expected,
    ...(copies !== '0' && actual !== check.expected && { note: copiesNote(measured) }),
    start: isoOrNull(check.span.start),
    end: isoOrNull(check.span.end),
    filters: Object.fromEntries(check.filters),
    sum: check.sum,
  };
}

export async function verifyTotals(
  database: Database,
  context: DatasetContext,
  file: string,
  { repair }: { readonly repair?: boolean | undefined } = {},
): Promise<TotalsVerification> {
  const { dataset, clock, signal } = context;
  const table = await readTotalsFile(file);
  const checks = checksOf(table, {
    file,
    dataset,
    fields: await fieldsFor(table, database, dataset),
    now: clock.now(),
  });
  let measured = await measure(database, dataset, checks, signal);
  const differing = measured.filter(isUnexplained).map(({ check }) => check.span);
  let refetched: Summary | null = null;
  if (repair && differing.length > 0) {
    refetched = await refetchSpans(context, union(differing));
    measured = await measure(database, dataset, checks, signal);
  }
  const explained = await explainChecks(
    context,
    measured.filter(isUnexplained).map(({ check }) => check),
  );
  const results = measured.map((each) => {
    const differences = explained.get(each.check);
    return { ...resultOf(each), ...(differences && { differences }) };
  });
  const passed = results.filter(({ ok }) => ok).length;
  if ((await context.store.runs()).length > 0)
    await context.store.review.recordAudit('totals', { checks: results.length, passed });
  return { ok: passed === results.length, checks: results, refetched };
}
