import type { Version } from './version.js';

/** A row's canonical fields. Two rows agree in a field where these texts are equal. */
export type FieldsOf = (row: Version) => ReadonlyMap<string, string>;

/**
 * Past this many comparisons, rows are paired by order alone. A key that tells few rows apart would otherwise take
 * hours.
 */
const MOST_COMPARISONS = 250_000;

const byTimeAndHash = (a: Version, b: Version) =>
  (a.at ?? 0) - (b.at ?? 0) || (a.rowHash < b.rowHash ? -1 : Number(a.rowHash > b.rowHash));

function equalFields(a: ReadonlyMap<string, string>, b: ReadonlyMap<string, string>): number {
  let equal = 0;
  for (const [name, value] of a) if (b.get(name) === value) equal++;
  return equal;
}

/** For each arrival, the row that it follows: most equal fields first, then by time and hash. */
export function pair(
  arrivals: readonly Version[],
  earlier: readonly Version[],
  fieldsOf: FieldsOf,
): Map<Version, Version> {
  const [next, past] = [arrivals.toSorted(byTimeAndHash), earlier.toSorted(byTimeAndHash)];
  const comparisons = next.length * past.length;
  if (comparisons <= 1 || comparisons > MOST_COMPARISONS) {
    return new Map(next.flatMap((row, index) => (past[index] ? [[row, past[index]] as const] : [])));
  }
  const candidates = next
    .flatMap((row) => past.map((old) => ({ row, old, equal: equalFields(fieldsOf(row), fieldsOf(old)) })))
    .sort((a, b) => b.equal - a.equal);
  const pairs = new Map<Version, Version>();
  const taken = new Set<Version>();
  for (const { row, old } of candidates) {
    if (pairs.has(row) || taken.has(old)) continue;
    pairs.set(row, old);
    taken.add(old);
  }
  return pairs;
}
