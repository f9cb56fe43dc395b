import { profileOf } from '../../src/judge/profile.js';
import { contains, union } from '../../src/model/span.js';
import { isStored } from '../../src/plan/order.js';
import { Walk } from '../../src/plan/walk.js';
import { createArchive, DAYS, dice, fewestRequests, MAX_DAYS, makeRows, seeded, shapes } from './archive.js';
import { behaviours } from './behaviours.js';

const MOST_REQUESTS = 6000;

/** Runs the real planner and judge to their end. Answers arrive in any order. */
export function walkThrough(ask, options, next = () => 0, trace = undefined) {
  const walk = new Walk({
    day: 1,
    maxWidth: MAX_DAYS,
    declaredCap: null,
    rememberedCap: null,
    filePerUnit: false,
    hints: [],
    concurrency: () => 1,
    rowsInHand: Infinity,
    divisible: false,
    ...options,
  });
  const stored = new Set();
  const ledger = new Map();
  const underWay = [];
  const orders = [];
  for (;;) {
    for (let order = walk.next(); order; order = walk.next())
      underWay.push({ order, id: orders.push(order), answer: ask(order.span) });
    if (underWay.length === 0) break;
    if (orders.length > MOST_REQUESTS) return { endless: true, orders, stored, findings: [], walk };
    const [{ order, id, answer }] = underWay.splice(Math.floor(next() * underWay.length), 1);
    if (answer.fails)
      walk.report(order, {
        id,
        fault: {
          blocked: answer.fails === 'blocked',
          reason: answer.fails,
          mayPass: answer.fails === 'passing',
          halts: false,
        },
      });
    else {
      if (isStored(order)) for (const row of answer.rows) stored.add(row.identity);
      const claims = { total: answer.total ?? null, cut: null, repeats: answer.repeats ?? 0, copies: 0 };
      walk.report(order, { id, profile: { ...profileOf(answer.rows, order.span, options.day ?? 1), ...claims } });
    }
    const verdicts = walk.docket.takeVerdicts();
    for (const verdict of verdicts) ledger.set(verdict.answer, verdict.findings);
    trace?.(id, order, answer, verdicts, walk);
  }
  walk.finish();
  for (const verdict of walk.docket.takeVerdicts()) ledger.set(verdict.answer, verdict.findings);
  return { endless: false, orders, stored, findings: [...ledger.values()].flat(), walk };
}

export function play(behaviour, seed, trace = undefined) {
  const roll = dice(seeded(seed));
  const anyShape = roll.oneOf(Object.keys(shapes));
  const limits = behaviours[behaviour](roll);
  const { shape = anyShape, perDay = 1, concurrency = 1, lastDays = DAYS } = limits;
  const days = makeRows(shape, roll, perDay, limits.rate);
  const range = { start: (DAYS - lastDays) * perDay, end: DAYS * perDay };
  const hints = limits.stored
    ? days
        .flat()
        .flatMap(({ unit }) => (unit < range.start ? [unit] : []))
        .slice(-100)
    : [];
  const options = {
    targets: [range],
    hints,
    bounds: { start: -Infinity, end: range.end },
    day: perDay,
    maxWidth: MAX_DAYS * perDay,
    concurrency: () => concurrency,
  };
  const { endless, orders, stored, findings } = walkThrough(
    createArchive(days, limits, roll.next, perDay),
    options,
    roll.next,
    trace,
  );

  const complete = union(findings.filter(({ outcome }) => outcome === 'complete').map(({ span }) => span));
  const isComplete = (unit) => complete.some((span) => contains(span, unit));
  const lost = days.flat().filter((row) => !stored.has(row.identity) && isComplete(row.unit));
  const leastCap =
    0.75 *
    (1 - (limits.wander ?? 0)) *
    Math.min(limits.drop?.to ?? limits.cap ?? Infinity, limits.page ? limits.page * (limits.depth ?? 1) : Infinity);
  const isFull = (rows) =>
    rows.length >= leastCap || rows.reduce((sum, row) => sum + row.bytes, 0) >= 0.7 * limits.bytes;
  const needlessGap = !limits.gaps && days.some((rows, day) => !isComplete(day * perDay) && !isFull(rows));
  return {
    shape,
    limits,
    endless,
    lost,
    needlessGap,
    requests: orders.length,
    cost: orders.length / fewestRequests(days.slice(-lastDays), limits),
  };
}
