import { contains, union } from '../../src/core/span.js';
import { digestOf } from '../../src/coverage/judge/digest.js';
import { isStored } from '../../src/coverage/plan/planned-request.js';
import { RangeScan } from '../../src/coverage/plan/range-scan.js';
import { createArchive, DAYS, dice, fewestRequests, MAX_DAYS, makeRows, seeded, shapes } from './archive.js';
import { behaviours } from './behaviours.js';

const MOST_REQUESTS = 6000;

/** Runs the real planner and judge to their end. Answers arrive in any order. */
export function walkThrough(ask, options, next = () => 0, trace = undefined) {
  const walk = new RangeScan({
    day: 1,
    maxWidth: MAX_DAYS,
    declaredCap: null,
    rememberedCap: null,
    filePerUnit: false,
    storedUnits: [],
    concurrency: () => 1,
    rowsInMemory: Infinity,
    divisible: false,
    ...options,
  });
  const stored = new Set();
  const ledger = new Map();
  const underWay = [];
  const requests = [];
  for (;;) {
    for (let request = walk.next(); request; request = walk.next())
      underWay.push({ request, id: requests.push(request), answer: ask(request.span) });
    if (underWay.length === 0) break;
    if (requests.length > MOST_REQUESTS) return { endless: true, requests, stored, findings: [], walk };
    const [{ request, id, answer }] = underWay.splice(Math.floor(next() * underWay.length), 1);
    if (answer.fails)
      walk.report(request, {
        id,
        fault: {
          blocked: answer.fails === 'blocked',
          reason: answer.fails,
          mayPass: answer.fails === 'passing',
          halts: false,
        },
      });
    else {
      if (isStored(request)) for (const row of answer.rows) stored.add(row.identity);
      const claims = { total: answer.total ?? null, cut: null, repeats: answer.repeats ?? 0, copies: 0 };
      walk.report(request, { id, digest: { ...digestOf(answer.rows, request.span, options.day ?? 1), ...claims } });
    }
    const verdicts = walk.state.takeVerdicts();
    for (const verdict of verdicts) ledger.set(verdict.answer, verdict.findings);
    trace?.(id, request, answer, verdicts, walk);
  }
  walk.finish();
  for (const verdict of walk.state.takeVerdicts()) ledger.set(verdict.answer, verdict.findings);
  return { endless: false, requests, stored, findings: [...ledger.values()].flat(), walk };
}

export function play(behaviour, seed, trace = undefined) {
  const roll = dice(seeded(seed));
  const anyShape = roll.oneOf(Object.keys(shapes));
  const limits = behaviours[behaviour](roll);
  const { shape = anyShape, perDay = 1, concurrency = 1, lastDays = DAYS } = limits;
  const days = makeRows(shape, roll, perDay, limits.rate);
  const range = { start: (DAYS - lastDays) * perDay, end: DAYS * perDay };
  const storedUnits = limits.stored
    ? days
        .flat()
        .flatMap(({ unit }) => (unit < range.start ? [unit] : []))
        .slice(-100)
    : [];
  const options = {
    targets: [range],
    storedUnits,
    bounds: { start: -Infinity, end: range.end },
    day: perDay,
    maxWidth: MAX_DAYS * perDay,
    concurrency: () => concurrency,
  };
  const { endless, requests, stored, findings } = walkThrough(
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
    requests: requests.length,
    cost: requests.length / fewestRequests(days.slice(-lastDays), limits),
  };
}
