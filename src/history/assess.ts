import type { Span } from '../core/span.js';
import { placeOf } from './evidence.js';
import type { SettlingRules, SourceRules } from './rules.js';
import type { Miss, Version } from './version.js';

/** The time of one stored row, to be fetched again from one stream. */
export interface RowRefetch {
  readonly source: number;
  readonly stream: number;
  readonly span: Span | null;
  /** True if it seeks a second miss. False if it checks whether the row is still served. */
  readonly confirms: boolean;
}

/** What the evidence says of one key's rows. It may be acted on only when `refetches` is empty. */
export interface KeyAssessment {
  readonly refetches: RowRefetch[];
  /** Current rows that would be withdrawn if their misses were confirmed. */
  readonly missing: Version[];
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
function survivors(rows: readonly Version[], rules: SettlingRules, assessment: KeyAssessment): Version[] {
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
  return streams.some(stays) ? [] : streams.map((stream) => ({ source: row.source, stream, span, confirms: false }));
}

/** Gives the streams in which the row has no confirmed miss, and requests a refetch for each unconfirmed one. */
function confirmMisses(row: Version, source: SourceRules, rules: SettlingRules, assessment: KeyAssessment): number[] {
  const span = placeOf(row, source);
  const missed = missedStreams(row, rules);
  return row.streams.filter((stream) => {
    if (!missed.includes(stream)) return true;
    if (rules.evidence.isConfirmed(row, stream, source)) return false;
    if (rules.evidence.canAsk(stream, span, source)) {
      assessment.refetches.push({ source: row.source, stream, span, confirms: true });
    }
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
  const missed = new Set(rows.filter((row) => isMissed(row, rules)));
  const fresh = rows.filter((row) => row.state !== 'current' && !missed.has(row));
  const allExplained = missed.size <= fresh.length;
  const since = greatest(fresh.map((row) => rules.evidence.freshFrom(row, source)));
  for (const row of fresh) assessment.arriving.push(row);

  for (const row of rows) {
    const lacked = missed.has(row);
    if (!lacked && fresh.length > 0 && source.missedBy === 'windows') {
      assessment.refetches.push(...refetchToSeeIfServed(row, since, source, rules));
    }
    const needsProof = source.leftover === 'withdraw' && !(lacked && allExplained);
    const streams = needsProof ? confirmMisses(row, source, rules, assessment) : row.streams;
    if (streams.length > 0 && streams.length < row.streams.length) assessment.narrowed.set(row, [...streams]);
    if (source.leftover === 'ignore') {
      const inStreams = source.missedBy === 'arrivals' ? row.streams : missedStreams(row, rules);
      for (const miss of row.misses) if (inStreams.includes(miss.stream)) assessment.obsoleteMisses.push([row, miss]);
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
  if (source.leftover === 'ignore') return;
  const current = [...missed].filter((row) => row.state === 'current' && row.streams.every(rules.isListed));
  for (const row of current.slice(fresh.length)) assessment.missing.push(row);
}

/** Works out what the evidence says of one key. `versions` are all that it has ever had. */
export function assessKey(versions: readonly Version[], rules: SettlingRules): KeyAssessment {
  const assessment: KeyAssessment = {
    refetches: [],
    missing: [],
    arriving: [],
    replaceable: [],
    ending: new Set(),
    hidden: [],
    gone: new Set(),
    outranked: new Set(),
    narrowed: new Map(),
    obsoleteMisses: [],
  };
  const owner = versions
    .map(({ source }) => source)
    .reduce((best, other) => (rules.source(other).rank < rules.source(best).rank ? other : best));
  const served = versions.filter((row) => !row.gone);
  for (const row of served) {
    const source = rules.source(row.source);
    for (const miss of source.missedBy === 'windows' ? row.misses : []) {
      if (!rules.evidence.mayCount(row, miss, source)) assessment.obsoleteMisses.push([row, miss]);
    }
    if (row.source === owner) continue;
    suppress(row, rules, assessment);
    assessment.outranked.add(row);
  }
  const own = served.filter((row) => row.source === owner);
  assessCandidates(survivors(own, rules, assessment), rules.source(owner), rules, assessment);
  return assessment;
}
