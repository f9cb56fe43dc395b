// A seeded archive in memory: some shape of data behind some limits.
export function seeded(seed) {
  let state = (seed * 0x9e3779b1 + 0x7f4a7c15) >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    let x = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 0) / 2 ** 32;
  };
}

export const DAYS = 2192;
export const MAX_DAYS = 180;

export const shapes = {
  uniform: (rate) => rate,
  weekday: (rate, day) => (day % 7 < 5 ? 1.4 * rate : 0),
  growing: (rate, day) => 0.08 * rate * 1.0018 ** day,
  bursty: (rate, day) => (day % 91 < 6 ? 6 : 0.6) * rate,
  sparse: () => 0.03,
  'late-starting': (rate, day) => (day < 1500 ? 0 : rate),
};

export function dice(next) {
  return {
    next,
    /** Evenly on a log scale. */
    between: (low, high) => Math.round(low * (high / low) ** next()),
    oneOf: (items) => items[Math.floor(next() * items.length)],
  };
}

/** The rows of each day. `perDay` units make a day. */
export function makeRows(shape, { next, between }, perDay, rate = between(1, 8)) {
  let id = 0;
  return Array.from({ length: DAYS }, (_, day) => {
    const count = Math.floor(shapes[shape](rate, day) * (0.5 + next()) + next());
    const units = Array.from({ length: count }, () => day * perDay + Math.floor(next() * perDay)).sort((a, b) => a - b);
    return units.map((unit) => ({ unit, key: id, identity: id++, bytes: between(80, 300) }));
  });
}

function shuffle(rows, next) {
  for (let i = rows.length - 1; i > 0; i--) {
    const j = Math.floor(next() * (i + 1));
    [rows[i], rows[j]] = [rows[j], rows[i]];
  }
}

/** `ask(span)` gives `{ rows, total, repeats }`, or `{ fails }`. */
export function createArchive(days, allLimits, next, perDay = 1) {
  let requests = 0;
  const between = (start, end) =>
    days
      .slice(Math.max(0, Math.floor(start / perDay)), Math.max(0, Math.ceil(end / perDay)))
      .flat()
      .filter(({ unit }) => start <= unit && unit < end);

  return (span) => {
    const limits = ++requests <= allLimits.honestFor ? { keep: allLimits.keep } : allLimits;
    const { clamp = 0, keep = 'oldest', drop, wander = 0, hole, badDay } = limits;
    const width = (span.end - span.start) / perDay;
    if (requests > limits.blankAfter) return { rows: [], total: limits.totals ? 0 : null };
    if (requests > limits.outage?.after && requests <= limits.outage.after + limits.outage.lasts)
      return { fails: 'passing' };
    if (span.start < (badDay + 1) * perDay && badDay * perDay < span.end) return { fails: 'passing' };
    if (span.start < limits.blocked?.end && limits.blocked.start < span.end) return { fails: 'blocked' };
    if (width > limits.widest)
      return limits.beyond === 'empty' ? { rows: [], total: limits.totals ? 0 : null } : { fails: limits.beyond };

    const asked = {
      start: span.start + (limits.excludes === 'start' ? 1 : 0),
      end: span.end - (limits.excludes === 'end' ? 1 : 0),
    };
    let rows = limits.ignoresDates
      ? days.flat().slice(-limits.ignoresDates)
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
      (requests > drop?.after ? drop.to : (limits.cap ?? Infinity)) *
      (1 - wander * seeded(span.start * 7919 + span.end)());
    let bytes = 0;
    rows = rows.slice(0, cap).filter((row) => {
      bytes += row.bytes;
      return bytes <= (limits.bytes ?? Infinity);
    });
    if (keep === 'sample') rows.sort((a, b) => a.unit - b.unit);
    const total = limits.totals === 'capped' ? rows.length : limits.totals ? matching : null;
    return limits.page ? { total, ...readPages(rows, limits, next) } : { rows, total };
  };
}

/** Pages end at a depth limit as if they were the last. An unstable sort is made afresh for each page. */
function readPages(all, { page, depth = Infinity, unstable }, next) {
  const rows = [];
  for (let n = 0; n < depth && n * page < all.length; n++) {
    if (unstable) shuffle(all, next);
    rows.push(...all.slice(n * page, (n + 1) * page));
  }
  return { rows, repeats: rows.length - new Set(rows).size };
}

/** The windows that someone who knew the data and the limits would need. */
export function fewestRequests(days, limits) {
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
