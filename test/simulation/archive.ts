// A seeded archive for the planner and the judge alone: some shape of data behind some limits.
import { bisector } from 'd3-array';
import type { Span } from '../../src/core/span.js';
import { type Dice, seeded } from './dice.js';

export interface ArchiveRow {
  readonly unit: number;
  readonly key: number;
  readonly identity: number;
  readonly bytes: number;
}

export type Days = readonly (readonly ArchiveRow[])[];

/** Like `flat`, which is many times slower. */
export const allRows = (days: Days): ArchiveRow[] => ([] as ArchiveRow[]).concat(...days);

export type ArchiveAnswer =
  | { readonly rows: readonly ArchiveRow[]; readonly total?: number | null; readonly repeats?: number }
  | { readonly fails: 'passing' | 'refused' | 'blocked' };

/** How an archive behaves, and how it is scanned. Widths are in days, and `after` counts requests. */
export interface Limits {
  readonly keep?: 'oldest' | 'newest' | 'any' | 'sample';
  readonly cap?: number;
  readonly bytes?: number;
  readonly wander?: number;
  readonly drop?: { readonly after: number; readonly to: number };
  /** Counted from a window's end where it is negative. */
  readonly clamp?: number;
  readonly widest?: number;
  readonly beyond?: 'empty' | 'refused' | 'passing';
  readonly totals?: 'true' | 'answered' | 'capped' | null;
  readonly page?: number;
  readonly depth?: number;
  readonly unstable?: boolean;
  readonly honestFor?: number;
  readonly hole?: { readonly day: number; readonly days: number };
  readonly excludes?: 'start' | 'end';
  readonly ignoresDates?: number;
  readonly badDay?: number;
  readonly blocked?: Span;
  readonly blankAfter?: number;
  readonly outage?: { readonly after: number; readonly lasts: number };

  readonly shape?: keyof typeof shapes;
  readonly rate?: number;
  /** How many units make a day. */
  readonly perDay?: number;
  /** Only this many days are scanned, and `stored` says whether earlier rows are in the store. */
  readonly lastDays?: number;
  readonly stored?: boolean;
  readonly concurrency?: number;
}

export const DAYS = 2192;
export const MAX_DAYS = 180;

export const shapes = {
  uniform: (rate: number) => rate,
  weekday: (rate: number, day: number) => (day % 7 < 5 ? 1.4 * rate : 0),
  growing: (rate: number, day: number) => 0.08 * rate * 1.0018 ** day,
  bursty: (rate: number, day: number) => (day % 91 < 6 ? 6 : 0.6) * rate,
  sparse: () => 0.03,
  'late-starting': (rate: number, day: number) => (day < 1500 ? 0 : rate),
};

/** The rows of each day. `perDay` units make a day. */
export function makeRows(
  shape: keyof typeof shapes,
  { next, between }: Dice,
  perDay: number,
  rate = between(1, 8),
): Days {
  let id = 0;
  return Array.from({ length: DAYS }, (_, day) => {
    const count = Math.floor(shapes[shape](rate, day) * (0.5 + next()) + next());
    const units: number[] = [];
    while (units.length < count) units.push(day * perDay + Math.floor(next() * perDay));
    if (perDay > 1) units.sort((a, b) => a - b);
    return units.map((unit) => ({ unit, key: id, identity: id++, bytes: between(80, 300) }));
  });
}

function shuffle(rows: ArchiveRow[], next: () => number) {
  for (let i = rows.length - 1; i > 0; i--) {
    const j = Math.floor(next() * (i + 1));
    [rows[i], rows[j]] = [rows[j] as ArchiveRow, rows[i] as ArchiveRow];
  }
}

export function createArchive(days: Days, allLimits: Limits, next: () => number, perDay = 1) {
  let requests = 0;
  const all = allRows(days);
  const byUnit = bisector((row: ArchiveRow) => row.unit);
  const between = (start: number, end: number) => all.slice(byUnit.left(all, start), byUnit.left(all, end));

  return (span: Span): ArchiveAnswer => {
    const limits: Limits = ++requests <= (allLimits.honestFor ?? 0) ? { keep: allLimits.keep } : allLimits;
    const { clamp = 0, keep = 'oldest', drop, wander = 0, hole, badDay, outage, blocked, beyond = 'refused' } = limits;
    const width = (span.end - span.start) / perDay;
    if (requests > (limits.blankAfter ?? Infinity)) return { rows: [], total: limits.totals ? 0 : null };
    if (outage && requests > outage.after && requests <= outage.after + outage.lasts) return { fails: 'passing' };
    if (badDay !== undefined && span.start < (badDay + 1) * perDay && badDay * perDay < span.end)
      return { fails: 'passing' };
    if (blocked && span.start < blocked.end && blocked.start < span.end) return { fails: 'blocked' };
    if (width > (limits.widest ?? Infinity))
      return beyond === 'empty' ? { rows: [], total: limits.totals ? 0 : null } : { fails: beyond };

    const asked = {
      start: span.start + (limits.excludes === 'start' ? 1 : 0),
      end: span.end - (limits.excludes === 'end' ? 1 : 0),
    };
    let rows = limits.ignoresDates
      ? all.slice(-limits.ignoresDates)
      : between(
          clamp < 0 ? Math.max(asked.start, asked.end + clamp * perDay) : asked.start,
          clamp > 0 ? Math.min(asked.end, asked.start + clamp * perDay) : asked.end,
        );
    const matching = limits.totals === 'true' ? between(asked.start, asked.end).length : rows.length;
    if (hole && width > 3 * hole.days)
      rows = rows.filter(({ unit }) => unit < hole.day * perDay || unit >= (hole.day + hole.days) * perDay);
    if (keep === 'newest') rows.reverse();
    if (keep === 'any' || keep === 'sample') shuffle(rows, next);

    const cap =
      (drop && requests > drop.after ? drop.to : (limits.cap ?? Infinity)) *
      (1 - wander * seeded(span.start * 7919 + span.end)());
    let bytes = 0;
    rows = rows.slice(0, cap).filter((row) => {
      bytes += row.bytes;
      return bytes <= (limits.bytes ?? Infinity);
    });
    if (keep === 'sample') rows.sort((a, b) => a.unit - b.unit);
    const total = limits.totals === 'capped' ? rows.length : limits.totals ? matching : null;
    return limits.page ? { total, ...readPages(rows, limits.page, limits, next) } : { rows, total };
  };
}

/** Pages end at a depth limit as if they were the last. An unstable sort is made afresh for each page. */
function readPages(all: ArchiveRow[], page: number, { depth = Infinity, unstable }: Limits, next: () => number) {
  const rows = [];
  for (let n = 0; n < depth && n * page < all.length; n++) {
    if (unstable) shuffle(all, next);
    rows.push(...all.slice(n * page, (n + 1) * page));
  }
  return { rows, repeats: rows.length - new Set(rows).size };
}

/** The windows that someone who knew the data and the limits would need. */
export function fewestRequests(days: Days, limits: Limits): number {
  const pages = limits.page ? limits.page * (limits.unstable ? 1 : (limits.depth ?? Infinity)) : Infinity;
  const cap = Math.min(pages, (limits.drop?.to ?? limits.cap ?? Infinity) * (1 - (limits.wander ?? 0) / 2));
  const widest = Math.min(MAX_DAYS, Math.abs(limits.clamp ?? Infinity), limits.widest ?? Infinity);
  let windows = 1;
  let held = { rows: 0, bytes: 0, days: 0 };
  for (const day of days) {
    const bytes = day.reduce((sum, row) => sum + row.bytes, 0);
    const isFull =
      held.rows + day.length >= cap || held.bytes + bytes > (limits.bytes ?? Infinity) || held.days === widest;
    if (isFull && held.days > 0) {
      windows++;
      held = { rows: 0, bytes: 0, days: 0 };
    }
    held = { rows: held.rows + day.length, bytes: held.bytes + bytes, days: held.days + 1 };
  }
  return windows;
}
