import { type FieldsOf, pair } from './pair.js';
import type { Change, Miss, Version, VersionState } from './version.js';
import type { Weighing } from './weigh.js';

/** What is written to one stored row. All edits of a transaction take its stamp. */
export interface Edit {
  state?: VersionState;
  gone?: boolean;
  streams?: readonly number[];
  /** For a row that is shown. */
  change?: Change;
  /** The version whose record it goes on with. */
  follows?: Version | undefined;
}

export interface Decision {
  readonly edits: ReadonlyMap<Version, Edit>;
  readonly spent: readonly (readonly [Version, Miss])[];
  /** The key's current rows, if it has just gained one beside others. */
  readonly collision: readonly Version[];
}

/** The last version of each record that is withdrawn. */
function withdrawnRecords(versions: readonly Version[]): Version[] {
  const shown = versions.filter((row) => row.recordId !== null).sort((a, b) => (a.validFrom ?? 0) - (b.validFrom ?? 0));
  return [...new Map(shown.map((row) => [row.recordId, row])).values()].filter((row) => row.state === 'withdrawn');
}

/** Turns the weighing of a key that has no question open into amendments, returns, new records and withdrawals. */
export function decideKey(versions: readonly Version[], weighing: Weighing, fieldsOf: FieldsOf): Decision {
  const edits = new Map<Version, Edit>();
  const edit = (row: Version, change: Edit) => edits.set(row, { ...edits.get(row), ...change });

  const amendments = pair(weighing.arriving, weighing.replaceable, fieldsOf);
  const added = weighing.arriving.filter((row) => !amendments.has(row));
  const returns = pair(added, withdrawnRecords(versions), fieldsOf);
  for (const [row, follows] of amendments) edit(row, { state: 'current', change: 'amended', follows });
  for (const row of added) edit(row, { state: 'current', change: 'new', follows: returns.get(row) });

  const replaced = new Set(amendments.values());
  for (const row of new Set([...replaced, ...weighing.ending])) {
    edit(row, { state: replaced.has(row) ? 'replaced' : 'withdrawn', gone: !weighing.outranked.has(row) });
  }
  for (const row of weighing.hidden) edit(row, { state: 'hidden' });
  for (const row of weighing.gone) edit(row, { gone: true });

  const spent = [...weighing.spent];
  for (const [row, streams] of weighing.narrowed) if (!edits.get(row)?.gone) edit(row, { streams });
  for (const [row, { gone, streams }] of edits) {
    for (const miss of row.misses) if (gone || streams?.includes(miss.stream) === false) spent.push([row, miss]);
  }
  const current = versions.filter((row) => (edits.get(row)?.state ?? row.state) === 'current');
  return { edits, spent, collision: added.length > 0 && current.length > 1 ? current : [] };
}

export interface Counts {
  new: number;
  amended: number;
  withdrawn: number;
}

/** A record that a run adds and then amends, or amends twice, counts once. */
export function countEdits(edits: Iterable<Edit>, runStartedAt: number): Counts {
  const counts = { new: 0, amended: 0, withdrawn: 0 };
  for (const { state, change, follows } of edits) {
    if (state === 'withdrawn') counts.withdrawn++;
    if (change === 'new') counts.new++;
    if (change === 'amended' && (follows?.validFrom ?? 0) < runStartedAt) counts.amended++;
  }
  return counts;
}
