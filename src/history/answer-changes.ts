// What one answer changes. It only adds rows and records misses, since one answer cannot tell an amendment from two
// records that share a key. Settling decides that later.
import { group } from 'd3-array';
import { gridOf } from '../core/grid.js';
import { hashAt, type JoinedHashes } from '../core/hash-index.js';
import type { Row } from '../core/row.js';
import { encloses, type Span } from '../core/span.js';
import { type AnswerInStream, type FinishedAnswer, liesOutside, mayBeComplete } from './answer.js';
import { type LatenessBucket, measureLateness } from './lateness.js';
import { missedByOf } from './rules.js';

/** A stored row, with what is needed to compare an answer with it. */
export interface KnownRow {
  readonly source: number;
  readonly keyHash: string;
  readonly rowHash: string;
  readonly streams: readonly number[];
  readonly at: number | null;
  /** The answer that brought it. */
  readonly answer: number;
  /** That answer's window. It is read only for a row without a time. */
  readonly cameIn: Span | null;
  readonly seenAt: number;
  readonly goneAt: number | null;
  readonly hasDetail: boolean;
}

/** What the store looks up for `decideAnswer`. */
export interface AnswerLookups<Known extends KnownRow> {
  /** From `compareWithWindow`. */
  readonly candidates: readonly Row[];
  /** The candidates whose key may be stored, or may be that of an earlier candidate. Giving all of them is correct. */
  readonly mayShareKey: readonly Row[];
  /** Every version that the keys of `mayShareKey` have had, from any source. */
  readonly versions: readonly Known[];
  /** The stream's rows in the window that have the `lackedHashes` of `compareWithWindow`. */
  readonly lacked: readonly Known[];
  /** Needed only for a source that is not read to its end. */
  readonly runStartedAt: number | undefined;
}

/** What a stored row gains from its equal in an answer. */
export interface RowUpdate<Known extends KnownRow> {
  readonly known: Known;
  /** It can differ from the stored time where the time field is volatile. */
  readonly at: number | null;
  readonly streams: readonly number[];
  /** The answer's row, if its detail page was read. That takes the place of any stored one. */
  readonly withDetail: Row | null;
  /** The row has no time and this answer's window is narrower, so it counts as brought by this answer. */
  readonly movesToAnswer: boolean;
}

/** What the store writes. Before it records `missed`, it clears the stream's misses of all the answer's rows. */
export interface AnswerChanges<Known extends KnownRow> {
  readonly added: readonly Row[];
  /** The added rows that wait for settling. The others are new records at once. */
  readonly waiting: ReadonlySet<Row>;
  readonly updates: readonly RowUpdate<Known>[];
  /** The rows that get a miss by this answer. One may be listed twice. */
  readonly missed: readonly Known[];
  /** How many distinct rows the stream did not hold. */
  readonly arrived: number;
  /** The times of the records that came late. */
  readonly late: readonly number[];
  /** How many keys the stream serves in the window that the answer lacks. Null where that was not looked up. */
  readonly lacked: number | null;
  readonly lateness: readonly LatenessBucket[];
}

/** Whether the stored rows in the answer's window that it lacks get a miss. */
export const recordsMisses = ({ dataset, source, answer }: AnswerInStream): boolean =>
  mayBeComplete(answer) && missedByOf(dataset, source) === 'windows';

/**
 * Finds by hash alone the rows that may change something (`candidates`), and the stored rows that the answer lacks.
 * `storedHashes` are the stream's rows in the window; one without a time counts if the window that brought it overlaps.
 * `outsideHashes` come from `rememberOutsideRows`: the source files those rows elsewhere, so they get no miss.
 */
export function compareWithWindow(
  incoming: AnswerInStream,
  storedHashes: JoinedHashes,
  outsideHashes: ReadonlySet<string>,
) {
  const { rows } = incoming.answer;
  const { hasWindows } = incoming.source;
  const isStored = new Uint8Array(rows.size);
  const absent: string[] = [];
  rows.placesOf(storedHashes).forEach((place, index) => {
    if (place < 0) absent.push(hashAt(storedHashes, index));
    else isStored[place] = 1;
  });
  // A stored row may still lack its detail page. One without a time may get a narrower window.
  const mayGain = ({ detail, at }: Row) => detail !== null || (at === null && hasWindows);
  return {
    candidates: rows.all.filter((row, place) => !isStored[place] || mayGain(row)),
    lackedHashes: recordsMisses(incoming) ? absent.filter((hash) => !outsideHashes.has(hash)) : [],
  };
}

/** Splits the candidates into those that the source has stored already and those to add. */
function classify<Known extends KnownRow>(
  { dataset, source, stream, answer }: AnswerInStream,
  lookups: AnswerLookups<Known>,
) {
  const ofSource = lookups.versions.filter(({ source }) => source === stream.source);
  const served = new Map(ofSource.filter(({ goneAt }) => goneAt === null).map((row) => [row.rowHash, row]));
  const knownKeys = new Set(lookups.versions.map(({ keyHash }) => keyHash));
  const sourceKeys = new Set(ofSource.map(({ keyHash }) => keyHash));
  const sharedKeys = new Set(lookups.mayShareKey.map(({ keyHash }) => keyHash));

  const versionsByKey = group(source.isReadToEnd ? [] : ofSource, ({ keyHash }) => keyHash);
  // A feed's cache may serve a version that one with a later time has replaced. No update might reach the later one again.
  const isOutdated = ({ keyHash, rowHash, at }: Row) => {
    const versions = versionsByKey.get(keyHash) ?? [];
    const isLater = (row: Known) => row.goneAt === null && (row.at ?? -Infinity) > (at ?? Infinity);
    return (
      versions.some((row) => row.rowHash === rowHash) &&
      versions.some((row) => isLater(row) && !answer.rows.has(row.rowHash))
    );
  };

  const equal: [Known, Row][] = [];
  const added: Row[] = [];
  const newToSource: Row[] = [];
  const waiting = new Set<Row>();
  const firstOfKey = new Map<string, Row>();
  for (const row of lookups.candidates) {
    const known = served.size > 0 ? served.get(row.rowHash) : undefined;
    if (known) {
      equal.push([known, row]);
      continue;
    }
    if (versionsByKey.size > 0 && isOutdated(row)) continue;
    added.push(row);
    if (row.deleted) waiting.add(row);
    if (sharedKeys.size > 0 && sharedKeys.has(row.keyHash)) {
      const sibling = firstOfKey.get(row.keyHash);
      if (!sibling) firstOfKey.set(row.keyHash, row);
      // Where one row of a key can replace another, neither may be shown before settling.
      else if (dataset.time_moves || row.deleted) waiting.add(sibling);
      if (sibling || knownKeys.has(row.keyHash)) waiting.add(row);
      if (sibling || sourceKeys.has(row.keyHash)) continue;
    }
    newToSource.push(row);
  }
  return { equal, added, newToSource, waiting };
}

/** The stored rows that no window misses, but in whose place this answer has another row of their key. */
function findDisplaced<Known extends KnownRow>(
  { dataset, source, stream, answer }: AnswerInStream,
  { versions, runStartedAt = Infinity }: AnswerLookups<Known>,
  arrivals: readonly Row[],
): Known[] {
  const isOwn = (row: Known) => row.streams.includes(stream.id);
  // In a feed a key is one record across partitions, as an edit can bring an ad under another keyword.
  const isRival = (row: Known) => isOwn(row) || (!source.isReadToEnd && row.source === stream.source);
  const absent = versions.filter((row) => row.goneAt === null && isRival(row) && !answer.rows.has(row.rowHash));
  if (absent.length === 0) return [];
  const byKey = group(arrivals, ({ keyHash }) => keyHash);
  const displacedIf = (displaces: (arrival: Row, old: Known) => boolean) =>
    absent.filter((old) => byKey.get(old.keyHash)?.some((arrival) => displaces(arrival, old)));

  if (dataset.time_moves) return displacedIf((arrival, old) => arrival.at === old.at);
  if (!source.isReadToEnd) {
    // A row outside these pages may be served on newer pages, or on any that this run has read.
    const isOlder = (arrival: Row, old: Known) =>
      old.seenAt < runStartedAt && (old.at ?? 0) <= (arrival.at ?? Infinity);
    return displacedIf((arrival, old) => !isOwn(old) || !liesOutside(answer.span, old) || isOlder(arrival, old));
  }
  if (!mayBeComplete(answer)) return [];
  // The part of today that lies after now is in no window, yet the source serves it.
  const grid = gridOf(source);
  const end = answer.span?.end ?? Infinity;
  const isLaterToday = ({ at }: Pick<Row, 'at'>) =>
    at !== null && at >= end && grid.indexOf(at) === grid.indexOf(end - 1);
  return displacedIf((arrival, old) => isLaterToday(arrival) && isLaterToday(old));
}

/** An amended row is not lacked, since the answer has its key. */
function countLackedKeys({ rows }: FinishedAnswer, lacked: readonly KnownRow[]): number {
  const keys = new Set(lacked.map(({ keyHash }) => keyHash));
  if (keys.size > 0) for (const { keyHash } of rows.all) keys.delete(keyHash);
  return keys.size;
}

const isNarrower = (inner: Span | null, outer: Span | null): boolean =>
  inner !== null && outer !== null && encloses(outer, inner) && !encloses(inner, outer);

function updateOf<Known extends KnownRow>({ source, stream, answer }: AnswerInStream, known: Known, row: Row) {
  const joins = !known.streams.includes(stream.id);
  const withDetail = row.detail !== null && (!known.hasDetail || known.streams[0] === stream.id) ? row : null;
  const movesToAnswer = source.hasWindows && known.at === null && isNarrower(answer.span, known.cameIn);
  if (!joins && !withDetail && !movesToAnswer && known.at === row.at) return [];
  const streams = joins ? [...known.streams, stream.id] : known.streams;
  return [{ known, at: row.at, streams, withDetail, movesToAnswer }];
}

export function decideAnswer<Known extends KnownRow>(
  incoming: AnswerInStream,
  lookups: AnswerLookups<Known>,
): AnswerChanges<Known> {
  const { answer, stream } = incoming;
  const { lacked } = lookups;
  const { equal, added, newToSource, waiting } = classify(incoming, lookups);
  const joined = equal.filter(([known]) => !known.streams.includes(stream.id)).map(([, row]) => row);
  const arrivals = [...added, ...joined];
  return {
    added,
    waiting,
    updates: equal.flatMap(([known, row]) => updateOf(incoming, known, row)),
    missed: [...lacked, ...findDisplaced(incoming, lookups, arrivals)],
    arrived: arrivals.length,
    lacked: recordsMisses(incoming) ? countLackedKeys(answer, lacked) : null,
    ...measureLateness(answer, newToSource),
  };
}
