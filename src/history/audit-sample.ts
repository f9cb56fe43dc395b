/** One day of one stream, or its smallest window where that is wider. */
export interface SampledDay {
  readonly source: string;
  readonly partition: string | null;
  /** Half-open ISO instants. */
  readonly start: string;
  readonly end: string;
}

/** What `verify --sample` found. */
export interface AuditSample {
  readonly asked: number;
  /** How many days the draw was made from. */
  readonly drawn_from: number;
  /** `window` where some of them are not days. */
  readonly unit: 'day' | 'window';
  readonly seed: number;
  readonly differing: readonly SampledDay[];
  /** The days that could not be asked, or not in full. */
  readonly failed: readonly (SampledDay & { readonly reason: string })[];
  /** The days that differed, and match after `--repair`. */
  readonly repaired: readonly SampledDay[];
  /** The exact one-sided 95% upper bound on the share that differs. Failed and repaired days count as differing. */
  readonly at_most: number;
  /** Rows that are no difference: new records in provisional time, and stored ones that are kept on purpose. */
  readonly arriving_rows: number;
  readonly kept_rows: number;
}

/** How many comparisons with totals were made, and how many of them agreed. */
export interface TotalsOutcome {
  readonly checks: number;
  readonly passed: number;
}

/** What `verify` finds with `--sample`, with a totals file, and with the sources' own counts. */
export interface AuditResults {
  readonly sample: AuditSample;
  readonly totals: TotalsOutcome;
  readonly counts: TotalsOutcome;
}

/** The latest of each kind that was ever made. `audited_at` is an ISO instant. */
export type LatestAudits = {
  readonly [Kind in keyof AuditResults]?: AuditResults[Kind] & { readonly audited_at: string };
};

const count = (number: number) => number.toLocaleString('en-US');

/** Such as "60 of 60 days match, so at 95% confidence fewer than 4.9% of days differ". */
export function describeSample({ asked, unit, differing, failed, repaired, at_most }: AuditSample): string {
  const matching = asked - differing.length - failed.length - repaired.length;
  // Rounded up, so that the sentence stays true.
  const scale = at_most < 0.001 ? 1000 : 10;
  const percent = Math.ceil(at_most * 100 * scale) / scale;
  const others = [
    ...(failed.length > 0 ? [`${count(failed.length)} could not be asked`] : []),
    ...(repaired.length > 0 ? [`${count(repaired.length)} more after a repair`] : []),
  ];
  const found = `${count(matching)} of ${count(asked)} ${unit}s match${others.length > 0 ? ` (${others.join(', ')})` : ''}`;
  if (matching === 0) return found;
  const verb = repaired.length > 0 ? 'differed before it' : 'differ';
  return `${found}, so at 95% confidence fewer than ${percent}% of ${unit}s ${verb}`;
}
