import { type Grid, toTime, toUnits } from '../core/grid.js';
import type { Span } from '../core/span.js';
import { type LedgerFinding, placeOf } from './evidence.js';
import type { SettlingRules, SourceRules } from './rules.js';
import type { Absence } from './survivors.js';
import type { Miss, Version } from './version.js';

/** The time of one stored row, to be fetched again from one stream. */
export interface RowRefetch {
  readonly source: number;
  readonly stream: number;
  readonly span: Span | null;
}

/** What the evidence says of one key's rows. It may be acted on only when `refetches` is empty. */
export interface KeyAssessment {
  readonly refetches: RowRefetch[];
  /** The rows that may be withdrawn if they lie between survivors. */
  readonly absences: Absence[];
  /** The days on which a stream lacks a row because another of its key has taken its place. */
  readonly moved: { readonly stream: number; readonly day: number }[];
  /** Rows to show. */
  readonly arriving: Version[];
  /** Current rows whose place an arriving one may take. */
  readonly replaceable: Version[];
  /** The replaceable rows that end even if no arriving row replaces them. */
  readonly ending: Set<Version>;
  /** Waiting rows that will not be shown. */
  readonly hidden: Version[];
  /** Rows to mark as gone from their source, in addition to those in `ending`. */
  readonly gone: Set<Version>;
  /** Rows that end because a source of higher rank has their key, although their own still serves them. */
  readonly outranked: Set<Version>;
  /** Rows that have left some of their streams, with those that remain. */
  readonly narrowed: Map<Version, number[]>;
  /** Misses to delete, because they can decide nothing any more. */
  readonly obsoleteMisses: [Version, Miss][];
  /** Misses that stay on record, but no longer make their key an open one. */
  readonly settledMisses: [Version, Miss][];
}

const timeOf = (row: Version): number => row.at ?? row.seenAt;
const greatest = (numbers: readonly number[]) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

function missedStreams(row: Version, rules: SettlingRules): number[] {
  const source = rules.source(row.source);
  return row.streams.filter((stream) => rules.isListed(stream) && rules.evidence.isMissed(row, stream, source));
}

function isMissed(row: Version, rules: SettlingRules): boolean {
  if (row.misses.length === 0) return false;
  if (rules.source(row.source).missedBy === 'arrivals') return true;
  const missed = missedStreams(row, rules).length;
  return missed > 0 && missed === row.streams.filter(rules.isListed).length;
}

/** Ends a current row, and hides a waiting one. */
function suppress(row: Version, rules: SettlingRules, assessment: KeyAssessment): void {
  if (row.state === 'current') {
    assessment.replaceable.push(row);
    assessment.ending.add(row);
  } else if (row.state === 'waiting') assessment.hidden.push(row);
  // One miss is enough for a row that is not shown. If it is served after all, it arrives again.
  if (isMissed(row, rules)) assessment.gone.add(row);
}

/** Applies tombstones and `time_moves`, and gives the rows that are left to be shown. */
function contenders(rows: readonly Version[], rules: SettlingRules, assessment: KeyAssessment): Version[] {
  const live = rows.filter((row) => !row.deleted);
  let deletedUpTo = -Infinity;
  let undeletedAfter = Infinity;
  for (const tombstone of rows.filter((row) => row.deleted)) {
    if (tombstone.state === 'current') suppress(tombstone, rules, assessment);
    if (tombstone.state === 'waiting') assessment.hidden.push(tombstone);
    const missed = isMissed(tombstone, rules);
    if (missed && live.some((row) => row.seenAt > tombstone.seenAt && !isMissed(row, rules))) {
      assessment.gone.add(tombstone);
      undeletedAfter = Math.min(undeletedAfter, tombstone.seenAt);
    } else {
      if (missed) for (const miss of tombstone.misses) assessment.obsoleteMisses.push([tombstone, miss]);
      deletedUpTo = Math.max(deletedUpTo, tombstone.at ?? (rules.timeMoves ? tombstone.seenAt : Infinity));
    }
  }
  const contends = (row: Version) =>
    timeOf(row) > deletedUpTo &&
    (row.state === 'hidden' ? row.seenAt > undeletedAfter : row.state === 'current' || row.state === 'waiting');
  const latest = rules.timeMoves ? greatest(live.filter(contends).map(timeOf)) : -Infinity;
  const survives = (row: Version) => contends(row) && timeOf(row) >= latest;
  for (const row of live) if (!survives(row)) suppress(row, rules, assessment);
  return live.filter(survives);
}

/**
 * An arriving row may amend this row from another window, or only share its key. Fetching this row's own window again
 * tells which.
 */
function refetchToSeeIfServed(row: Version, since: number, source: SourceRules, rules: SettlingRules): RowRefetch[] {
  const missed = missedStreams(row, rules);
  const streams = row.streams.filter((stream) => rules.isListed(stream) && !missed.includes(stream));
  const span = placeOf(row, source);
  const stays = (stream: number) =>
    rules.evidence.isSeenSince(row, stream, source, since) || !rules.evidence.canAsk(stream, span, source);
  return streams.some(stays) ? [] : streams.map((stream) => ({ source: row.source, stream, span }));
}

function absenceOf(row: Version, stream: number, source: SourceRules, { evidence }: SettlingRules): Absence {
  const place = placeOf(row, source);
  const lacking = evidence.lacking(row, stream, source);
  const at = source.days ? row.at : null;
  return {
    source: row.source,
    stream,
    at,
    stretch: source.days && at !== null ? unitAround(source.days, at) : place,
    first: lacking[0] as LedgerFinding,
    last: lacking.at(-1) as LedgerFinding,
    isConfirmed: evidence.isConfirmed(row, stream, source),
    canAsk: evidence.canAsk(stream, place, source),
  };
}

const unitAround = (grid: Grid, at: number): Span => toTime(grid, toUnits(grid, { start: at, end: at + 1 }));

/** Keeps the first and the latest miss of a row that stays. They show for how long it has been absent. */
function keepMisses(
  row: Version,
  stream: number,
  source: SourceRules,
  rules: SettlingRules,
  assessment: KeyAssessment,
  isSettled: boolean,
): void {
  const lacking = rules.evidence.lacking(row, stream, source);
  // A row without a time may need several answers to be missed at all.
  const kept = source.grid && row.at === null ? lacking : [lacking[0], lacking.at(-1)];
  for (const miss of row.misses.filter((each) => each.stream === stream)) {
    const isOf = (finding: LedgerFinding | undefined) => finding?.answer === miss.answer;
    if (!kept.some(isOf) && lacking.some(isOf)) assessment.obsoleteMisses.push([row, miss]);
    else if (isSettled && kept.some(isOf)) assessment.settledMisses.push([row, miss]);
  }
}

/** Gives the streams that are left to the row once its confirmed misses are taken away, and asks for the others. */
function confirmMisses(row: Version, source: SourceRules, rules: SettlingRules, assessment: KeyAssessment): number[] {
  const missed = missedStreams(row, rules);
  // Nothing is lost with a row that was never shown, or with one that only leaves a partition while another serves it.
  const mayBeWithdrawn = row.state === 'current' && isMissed(row, rules) && row.streams.every(rules.isListed);
  return row.streams.filter((stream) => {
    if (!missed.includes(stream)) return true;
    const absence = absenceOf(row, stream, source, rules);
    if (mayBeWithdrawn) assessment.absences.push(absence);
    if (mayBeWithdrawn && rules.holdOf(absence)) {
      keepMisses(row, stream, source, rules, assessment, rules.isLongExpired(absence));
      return true;
    }
    if (absence.isConfirmed) return false;
    if (absence.canAsk) assessment.refetches.push({ source: row.source, stream, span: placeOf(row, source) });
    return true;
  });
}

/** Decides which of the rows that may be shown arrive, can be replaced, or end. */
function assessCandidates(
  rows: readonly Version[],
  source: SourceRules,
  rules: SettlingRules,
  assessment: KeyAssessment,
): void {
  const isSuperseded = (row: Version) =>
    !source.grid &&
    row.misses.length > 0 &&
    rows.some((other) => other.state === 'waiting' && rules.evidence.cameWithout(other, row));
  const missed = new Set(rows.filter((row) => isMissed(row, rules) || isSuperseded(row)));
  const fresh = rows.filter((row) => row.state !== 'current' && !missed.has(row));
  const missedCurrent = [...missed].filter(({ state }) => state === 'current').length;
  const since = greatest(fresh.map((row) => rules.evidence.freshFrom(row, source)));
  for (const row of fresh) assessment.arriving.push(row);

  for (const row of rows) {
    const lacked = missed.has(row);
    // Versions that a killed run left waiting were never shown, so they do not make an amended row an absent one.
    const isExplained = lacked && (row.state === 'current' ? missedCurrent : missed.size) <= fresh.length;
    if (!lacked && fresh.length > 0 && source.missedBy === 'windows') {
      assessment.refetches.push(...refetchToSeeIfServed(row, since, source, rules));
    }
    const needsProof = source.leftover === 'withdraw' && !isExplained;
    const streams = needsProof ? confirmMisses(row, source, rules, assessment) : row.streams;
    if (streams.length > 0 && streams.length < row.streams.length) assessment.narrowed.set(row, [...streams]);
    if (source.missedBy === 'arrivals') for (const miss of row.misses) assessment.obsoleteMisses.push([row, miss]);
    else if (source.leftover === 'ignore')
      for (const stream of missedStreams(row, rules)) keepMisses(row, stream, source, rules, assessment, true);
    else if (isExplained && source.days && row.at !== null) {
      const day = unitAround(source.days, row.at).start;
      assessment.moved.push(...row.streams.map((stream) => ({ stream, day })));
    }
    if (!lacked) continue;
    if (row.state === 'current') {
      assessment.replaceable.push(row);
      if (streams.length === 0) assessment.ending.add(row);
    } else if (streams.length === 0 || fresh.length > 0) {
      // The row arrived and went missing again before it was ever settled.
      assessment.hidden.push(row);
      assessment.gone.add(row);
    } else assessment.arriving.push(row);
  }
}

/**
 * A stale cache brings back a version that was replaced. Where that would stand beside its successor as a second record,
 * it must be served once more.
 */
function refetchOfRevivedRows(
  versions: readonly Version[],
  { arriving, replaceable }: KeyAssessment,
  rules: SettlingRules,
): RowRefetch[] {
  if (arriving.length <= replaceable.length) return [];
  const replaced = new Set(
    versions.filter((old) => old.state === 'replaced' && old.gone).map(({ rowHash }) => rowHash),
  );
  return arriving.flatMap((row) => {
    const source = rules.source(row.source);
    const wasReplaced = replaced.has(row.rowHash);
    return wasReplaced && source.missedBy === 'windows' ? refetchToSeeIfServed(row, row.seenAt + 1, source, rules) : [];
  });
}

/** Works out what the evidence says of one key. `versions` are all that it has ever had. */
export function assessKey(versions: readonly Version[], rules: SettlingRules): KeyAssessment {
  const assessment: KeyAssessment = {
    refetches: [],
    absences: [],
    moved: [],
    arriving: [],
    replaceable: [],
    ending: new Set(),
    hidden: [],
    gone: new Set(),
    outranked: new Set(),
    narrowed: new Map(),
    obsoleteMisses: [],
    settledMisses: [],
  };
  const owner = versions
    .map(({ source }) => source)
    .reduce((best, other) => (rules.source(other).rank < rules.source(best).rank ? other : best));
  // A key that the user has retired stays so until an earlier source delivers it.
  const isRetired = versions.some((row) => row.retired && row.source === owner);
  const isShown = (row: Version) => row.source === owner && !isRetired;
  const served = versions.filter((row) => !row.gone);
  for (const row of served) {
    const source = rules.source(row.source);
    for (const miss of source.missedBy === 'windows' ? row.misses : []) {
      if (!rules.evidence.mayCount(row, miss, source)) assessment.obsoleteMisses.push([row, miss]);
    }
    if (isShown(row)) continue;
    suppress(row, rules, assessment);
    assessment.outranked.add(row);
  }
  const own = served.filter(isShown);
  assessCandidates(contenders(own, rules, assessment), rules.source(owner), rules, assessment);
  assessment.refetches.push(...refetchOfRevivedRows(versions, assessment, rules));
  return assessment;
}
