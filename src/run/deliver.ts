import type { Collected, Target } from '../collect/collected.js';
import { addDetails } from '../collect/details.js';
import { UsageError } from '../model/errors.js';
import { Failure } from '../model/failure.js';
import type { Row } from '../model/row.js';
import type { Attempt, Store, Stored } from '../store/store.js';
import { fingerprintOf } from './row-set.js';
import type { Session } from './session.js';

/** Rows whose detail page did not come. They are stored without it. */
export interface DetailFailures {
  readonly outcome: 'failed' | 'blocked';
  readonly reason: string;
  readonly times: readonly (number | null)[];
}

export interface Delivered extends Stored {
  readonly collected: Collected;
  /** The answer's own failure, or its misfit. */
  readonly failure: Failure | null;
  readonly details: DetailFailures | null;
  /** Of the rows that were stored. */
  readonly fingerprints: readonly number[];
}

export interface Errand extends Pick<Attempt, 'stream' | 'run' | 'coveredBefore' | 'missesWithin'> {
  /** No answer of this source has fitted the config yet, so one that does not is the config's fault. */
  readonly mustFit: boolean;
  /** What it is asked for, if only as evidence. Its rows are then not stored. */
  readonly check?: string | undefined;
  collect(): Promise<Collected>;
  /** The time that the answer speaks of, which for a feed is known only once it is in. */
  span(): Attempt['span'];
}

const MOST_RACES = 3;

export const outcomeOf = (failure: Failure): 'failed' | 'blocked' =>
  failure.kind === 'blocked' ? 'blocked' : 'failed';

function firstFinding({ check }: Errand, failure: Failure | null): Attempt['finding'] {
  if (check) return { outcome: 'check', evidence: `asked for ${check}${failure ? `: ${failure.message}` : ''}` };
  return failure
    ? { outcome: outcomeOf(failure), evidence: failure.message }
    : { outcome: 'pending', evidence: 'awaits its evidence' };
}

/** Fetches one answer and stores it. Where another run got in between with a different one, it asks again. */
export async function deliver({ store, clock }: Session, target: Target, errand: Errand): Promise<Delivered> {
  for (let races = 0; ; races++) {
    const stampBefore = await store.stamp();
    const askedAt = clock.now();
    const collected = await errand.collect();
    const { misfit } = collected;
    if (misfit && errand.mustFit) throw new UsageError(misfit);
    const refusal = misfit ?? (races === MOST_RACES ? 'another run keeps storing different answers for it' : null);
    const failure = refusal ? new Failure('failed', refusal) : collected.failure;
    const { rows, details } = await withDetails(store, target, errand, errand.check || refusal ? [] : collected.rows);
    const { stream, run, coveredBefore, missesWithin } = errand;
    const served = collected.rows.length;
    const stored = await store.storeAttempt({
      stream,
      run,
      coveredBefore,
      missesWithin,
      askedAt,
      stampBefore,
      rows,
      served,
      span: errand.span(),
      finding: firstFinding(errand, failure),
    });
    if (stored !== 'raced') return { ...stored, collected, failure, details, fingerprints: rows.map(fingerprintOf) };
  }
}

async function withDetails(store: Store, target: Target, { stream }: Errand, rows: readonly Row[]) {
  if (!target.source.detail || rows.length === 0) return { rows, details: null };
  const distinct = new Map(rows.map((row) => [row.rowHash, row]));
  const { rows: fetched, failures } = await addDetails(
    target,
    await store.lackingDetail(stream, [...distinct.values()]),
  );
  for (const row of fetched) distinct.set(row.rowHash, row);
  const [first] = failures;
  const details: DetailFailures | null = first
    ? {
        outcome: outcomeOf(first.failure),
        reason: `${failures.length === 1 ? 'a detail page' : `${failures.length} detail pages`} did not come: ${first.failure.message}`,
        times: failures.map(({ row }) => row.at),
      }
    : null;
  return { rows: rows.map((row) => distinct.get(row.rowHash) ?? row), details };
}
