import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { createGrid } from '../../core/grid.js';
import type { Row } from '../../core/row.js';
import { contains, type Span } from '../../core/span.js';
import { groupBy } from '../../history/evidence.js';
import { missedByOf } from '../../history/rules.js';
import type { StoredStream } from '../catalog/catalog.js';
import type { Write } from '../db/transaction.js';
import { sampleLateness } from '../ledger/lateness.js';
import { appendAnswer, rivalAnswers } from '../ledger/ledger.js';
import { countForRun, readRun } from '../ledger/runs.js';
import type { Attempt, Stored } from '../store.js';
import { insertVersions } from './insert-versions.js';
import type { KeyFilter } from './key-filter.js';
import { anyMissedBy, clearMisses, hasMisses, noteMisses } from './misses.js';
import { type HeldRow, narrowWindows, readByKey, readByRowHash, readRowHashes, refresh } from './stored-rows.js';

export interface Delivery {
  readonly dataset: DatasetConfig;
  readonly source: SourceConfig;
  readonly stream: StoredStream;
  readonly attempt: Attempt;
  /** The attempt's distinct rows, by row hash. */
  readonly rows: ReadonlyMap<string, Row>;
  /** Rows that this run got from a window other than that of their time, which therefore does not miss them. */
  readonly strays: ReadonlySet<string>;
  readonly keyFilter: KeyFilter;
}

export function distinctRows(rows: readonly Row[]): Map<string, Row> {
  const distinct = new Map<string, Row>();
  for (const row of rows) {
    const equal = distinct.get(row.rowHash);
    if (!equal || (equal.detail === null && row.detail !== null)) distinct.set(row.rowHash, row);
  }
  return distinct;
}

export const liesOutside = (span: Span | null, { at }: Pick<Row, 'at'>): boolean =>
  span !== null && at !== null && !contains(span, at);

const mayBeWhole = ({ finding }: Attempt) => finding.outcome === 'pending' || finding.outcome === 'complete';

/** Splits the answer's rows by whether the stream holds them in its span, and finds those that the answer lacks. */
async function compare(write: Write, { dataset, source, stream, attempt, rows, strays }: Delivery) {
  const notesMisses = mayBeWhole(attempt) && missedByOf(dataset, source) === 'windows';
  const hashes = rows.size > 0 || notesMisses ? await readRowHashes(write, stream, attempt.span) : [];
  const held = new Set(hashes);
  const lacked = notesMisses ? hashes.filter((hash) => !rows.has(hash) && !strays.has(hash)) : [];
  // A stored row may still lack the detail page that has come now. One without a time may get a narrower window.
  const mayGain = ({ detail, at }: Row) => detail !== null || (at === null && source.hasWindows);
  const unsure = [...rows.values()].filter((row) => mayGain(row) || !held.has(row.rowHash));
  const counts = ({ at }: HeldRow) => at === null || (attempt.missesWithin?.some((span) => contains(span, at)) ?? true);
  return { unsure, lacked: (await readByRowHash(write, stream, attempt.span, lacked)).filter(counts) };
}

/** Sorts rows that the stream may not hold by what their keys have stored. */
function sortOut({ dataset, stream }: Delivery, rows: readonly Row[], suspects: readonly Row[], stored: HeldRow[]) {
  const ofSource = stored.filter(({ source }) => source === stream.source);
  const served = new Map(ofSource.filter(({ goneAt }) => goneAt === null).map((row) => [row.rowHash, row]));
  const knownKeys = new Set(stored.map(({ keyHash }) => keyHash));
  const sourceKeys = new Set(ofSource.map(({ keyHash }) => keyHash));
  const suspectKeys = new Set(suspects.map(({ keyHash }) => keyHash));

  const equal: [HeldRow, Row][] = [];
  const added: Row[] = [];
  const firstOfSource: Row[] = [];
  const waiting = new Set<Row>();
  const firstOfKey = new Map<string, Row>();
  for (const row of rows) {
    const held = served.size > 0 ? served.get(row.rowHash) : undefined;
    if (held) {
      equal.push([held, row]);
      continue;
    }
    added.push(row);
    if (row.deleted) waiting.add(row);
    if (suspectKeys.has(row.keyHash)) {
      const sibling = firstOfKey.get(row.keyHash);
      if (!sibling) firstOfKey.set(row.keyHash, row);
      // Where one row of a key can put another out, neither may be shown before settling.
      else if (dataset.time_moves || row.deleted) waiting.add(sibling);
      if (sibling || knownKeys.has(row.keyHash)) waiting.add(row);
      if (sibling || sourceKeys.has(row.keyHash)) continue;
    }
    firstOfSource.push(row);
  }
  const joined = equal.filter(([held]) => !held.streams.includes(stream.id)).map(([, row]) => row);
  return { equal, added, joined, firstOfSource, waiting };
}

/** Stored rows that no window misses, but in whose place this answer has another row of their key. */
async function displaced(write: Write, delivery: Delivery, arrivals: readonly Row[], stored: readonly HeldRow[]) {
  const { dataset, source, stream, attempt, rows } = delivery;
  const lacked = stored.filter(
    (row) => row.goneAt === null && row.streams.includes(stream.id) && !rows.has(row.rowHash),
  );
  if (lacked.length === 0) return [];
  const byKey = groupBy(arrivals, ({ keyHash }) => keyHash);
  const lackedFor = (displaces: (arrival: Row, old: HeldRow) => boolean) =>
    lacked.filter((old) => byKey.get(old.keyHash)?.some((arrival) => displaces(arrival, old)));

  if (dataset.time_moves) return lackedFor((arrival, old) => arrival.at === old.at);
  if (!source.isReadToEnd) {
    // A row beyond these pages may be served on others: those before them, or any that this run has read.
    const began = (await readRun(write.tx, write.catalog, attempt.run))?.startedAt ?? Infinity;
    const isOlder = (arrival: Row, old: HeldRow) => old.seenAt < began && (old.at ?? 0) <= (arrival.at ?? Infinity);
    return lackedFor((arrival, old) => !liesOutside(attempt.span, old) || isOlder(arrival, old));
  }
  if (!mayBeWhole(attempt)) return [];
  // The part of today that lies after now is in no window, yet the source serves it.
  const grid = createGrid(source.window.unit, source.timezone);
  const end = attempt.span?.end ?? Infinity;
  const isLaterToday = ({ at }: Pick<Row, 'at'>) =>
    at !== null && at >= end && grid.indexOf(at) === grid.indexOf(end - 1);
  return lackedFor((arrival, old) => isLaterToday(arrival) && isLaterToday(old));
}

/** Another run has stored a row that this answer lacks, or has missed one that it holds. Either may be the newer. */
async function hasRaced(write: Write, delivery: Delivery, lacked: readonly HeldRow[], stored: readonly HeldRow[]) {
  const { stream, attempt, rows } = delivery;
  if (lacked.length === 0 && rows.size === 0) return false;
  const rivals = await rivalAnswers(write, stream, attempt);
  if (rivals.length === 0) return false;
  const isSettledAway = (row: HeldRow) =>
    row.source === stream.source && (row.goneAt ?? -Infinity) > attempt.stampBefore && rows.has(row.rowHash);
  return (
    lacked.some(({ answer }) => rivals.includes(answer)) ||
    stored.some(isSettledAway) ||
    (await anyMissedBy(write, stream, [...rows.keys()], rivals))
  );
}

/** Only adds rows and notes misses: one answer cannot tell an amendment from a collision. */
export async function storeAttempt(write: Write, delivery: Delivery): Promise<(Stored & { added: number }) | 'raced'> {
  const { dataset, stream, attempt, rows, keyFilter } = delivery;
  const { unsure, lacked } = await compare(write, delivery);
  const suspects = keyFilter.sift(unsure, write.lastVersionId);
  const stored = await readByKey(write, suspects);
  if (await hasRaced(write, delivery, lacked, stored)) return 'raced';

  const { equal, added, joined, firstOfSource, waiting } = sortOut(delivery, unsure, suspects, stored);
  const answer = await appendAnswer(write, stream, attempt, rows.size, dataset.redact);
  if (rows.size > 0 && (await hasMisses(write, stream))) await clearMisses(write, stream, [...rows.keys()]);
  await noteMisses(write, stream, answer, [
    ...lacked,
    ...(await displaced(write, delivery, [...added, ...joined], stored)),
  ]);
  await refresh(write, stream, equal);
  if (delivery.source.hasWindows) await narrowWindows(write, answer, equal);
  await insertVersions(write, { stream, answer, rows: added, waiting });
  await countForRun(write, attempt.run, { new: added.length - waiting.size, amended: 0, withdrawn: 0 });
  const late = await sampleLateness(write, stream.source, attempt, firstOfSource);
  return { answer, arrived: added.length + joined.length, late, added: added.length };
}
