import type { KeyAssessment } from './assess.js';
import { type FieldsOf, pair } from './pair.js';
import type { Change, Miss, Version, VersionState } from './version.js';

/** What is written to one stored row. All edits of a transaction take its stamp. */
export interface VersionEdit {
  state?: VersionState;
  gone?: boolean;
  streams?: readonly number[];
  /** Set when the row becomes current. */
  change?: Change;
  /** The earlier version of the same record. */
  follows?: Version | undefined;
}

export interface KeyDecision {
  readonly edits: ReadonlyMap<Version, VersionEdit>;
  readonly obsoleteMisses: readonly (readonly [Version, Miss])[];
  readonly settledMisses: readonly (readonly [Version, Miss])[];
  /** The key's current rows, if it has just gained one beside others. */
  readonly collision: readonly Version[];
}

/** The last version of each record that is withdrawn. */
function withdrawnRecords(versions: readonly Version[]): Version[] {
  const shown = versions.filter((row) => row.recordId !== null).sort((a, b) => (a.validFrom ?? 0) - (b.validFrom ?? 0));
  return [...new Map(shown.map((row) => [row.recordId, row])).values()].filter((row) => row.state === 'withdrawn');
}

/** Turns the assessment of a key into amendments, returns, new records and withdrawals. */
export function decideKey(versions: readonly Version[], assessment: KeyAssessment, fieldsOf: FieldsOf): KeyDecision {
  const edits = new Map<Version, VersionEdit>();
  const edit = (row: Version, change: VersionEdit) => edits.set(row, { ...edits.get(row), ...change });

  const amendments = pair(assessment.arriving, assessment.replaceable, fieldsOf);
  const added = assessment.arriving.filter((row) => !amendments.has(row));
  const returns = pair(added, withdrawnRecords(versions), fieldsOf);
  for (const [row, follows] of amendments) edit(row, { state: 'current', change: 'amended', follows });
  for (const row of added) edit(row, { state: 'current', change: 'new', follows: returns.get(row) });

  const replaced = new Set(amendments.values());
  for (const row of new Set([...replaced, ...assessment.ending])) {
    edit(row, { state: replaced.has(row) ? 'replaced' : 'withdrawn', gone: !assessment.outranked.has(row) });
  }
  for (const row of assessment.hidden) edit(row, { state: 'hidden' });
  for (const row of assessment.gone) edit(row, { gone: true });

  const obsoleteMisses = [...assessment.obsoleteMisses];
  for (const [row, streams] of assessment.narrowed) if (!edits.get(row)?.gone) edit(row, { streams });
  for (const [row, { gone, streams }] of edits) {
    for (const miss of row.misses)
      if (gone || streams?.includes(miss.stream) === false) obsoleteMisses.push([row, miss]);
  }
  const current = versions.filter((row) => (edits.get(row)?.state ?? row.state) === 'current');
  return {
    edits,
    obsoleteMisses,
    settledMisses: assessment.settledMisses,
    collision: added.length > 0 && current.length > 1 ? current : [],
  };
}

export interface RecordCounts {
  new: number;
  amended: number;
  withdrawn: number;
}

/** A record that a run adds and then amends, or amends twice, counts once. */
export function countEdits(edits: Iterable<VersionEdit>, runStartedAt: number): RecordCounts {
  const counts = { new: 0, amended: 0, withdrawn: 0 };
  for (const { state, change, follows } of edits) {
    if (state === 'withdrawn') counts.withdrawn++;
    if (change === 'new') counts.new++;
    if (change === 'amended' && (follows?.validFrom ?? 0) < runStartedAt) counts.amended++;
  }
  return counts;
}
