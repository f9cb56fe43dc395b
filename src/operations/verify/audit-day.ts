import { BudgetSpent } from '../../core/budget-spent.js';
import { toTime, toUnits } from '../../core/grid.js';
import { contains, intersect, type Span } from '../../core/span.js';
import { type Allowances, type AuditedRow, compareRows } from '../../history/audit.js';
import type { Review } from '../../store/review.js';
import { lifeOfStream } from '../../sync/stream.js';
import { type OpenStream, readWholeSpan, type SeemsCut } from './read-whole.js';

export type DayOutcome =
  | { readonly kind: 'matches' | 'differs'; readonly arriving: number; readonly kept: number }
  | { readonly kind: 'failed'; readonly reason: string };

/** Whether the source serves these rows after all: a unit away from their own time, or in the window that brought them. */
async function areServedNearby(opened: OpenStream, span: Span, absent: readonly AuditedRow[]): Promise<boolean> {
  const { stream, now } = opened;
  const { start, end } = toUnits(stream.grid, span);
  const near = toTime(stream.grid, { start: start - 1, end: end + 1 });
  const sought = new Set(absent.map(({ rowHash }) => rowHash));
  for (const windows of [[near], absent.flatMap(({ filedIn }) => filedIn ?? [])]) {
    for (const window of intersect(windows, [lifeOfStream(stream, now)]))
      for (const { rowHash } of (await readWholeSpan(opened, window)).rows) sought.delete(rowHash);
    if (sought.size === 0) return true;
  }
  return false;
}

async function compareDay(review: Review, opened: OpenStream, span: Span, allowances: Allowances): Promise<DayOutcome> {
  const { name } = opened.stream;
  const inSpan = await review.auditedRows(name, span, []);
  const seemsCut: SeemsCut = (rows, window) =>
    inSpan.filter(({ at, isMissed }) => at !== null && !isMissed && contains(window, at)).length > rows.length;
  const { rows, problem } = await readWholeSpan(opened, span, seemsCut);
  const known = new Set(inSpan.map(({ rowHash }) => rowHash));
  const otherKeys = rows.filter(({ rowHash }) => !known.has(rowHash)).map(({ keyHash }) => keyHash);
  const stored = otherKeys.length > 0 ? await review.auditedRows(name, span, otherKeys) : inSpan;
  const { unstored, absent, ...allowed } = compareRows(span, rows, stored, allowances);
  if (unstored > 0) return { kind: 'differs', ...allowed };
  if (problem !== null) return { kind: 'failed', reason: problem };
  const matches = absent.length === 0 || (await areServedNearby(opened, span, absent));
  return { kind: matches ? 'matches' : 'differs', ...allowed };
}

/** Asks a source for one day, and compares its rows with those that are stored. It writes nothing. */
export const auditDay = (...given: Parameters<typeof compareDay>): Promise<DayOutcome> =>
  compareDay(...given).catch((error: unknown) => {
    if (error instanceof BudgetSpent) return { kind: 'failed', reason: error.message };
    throw error;
  });
