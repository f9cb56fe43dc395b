// Plays the planner and the judge alone. It handles no rows but digests, so it can afford archives of six years.
import type { Finding, Verdict } from '../../src/core/ledger.js';
import { contains, type Span, subtract } from '../../src/core/span.js';
import { spansOf } from '../../src/coverage/coverage.js';
import { isStored, type PlannedRequest } from '../../src/coverage/plan/planned-request.js';
import { RangeScan, type RangeScanOptions, type ScanReply } from '../../src/coverage/plan/range-scan.js';
import type { ArchiveAnswer, ArchiveRow, Days, Limits } from './archive.js';
import { allRows, createArchive, DAYS, fewestRequests, MAX_DAYS, makeRows, shapes } from './archive.js';
import { behaviours } from './behaviours.js';
import { dice, seeded } from './dice.js';
import { digestOf } from './digest.js';

const MOST_REQUESTS = 6000;

type Trace = (id: number, request: PlannedRequest, answer: ArchiveAnswer, verdicts: readonly Verdict[]) => void;
type Options = Partial<RangeScanOptions> & Pick<RangeScanOptions, 'targets' | 'bounds'>;
type Scanned = ReturnType<typeof walkThrough>;

function replyOf(id: number, { span }: PlannedRequest, answer: ArchiveAnswer, day: number): ScanReply {
  if ('fails' in answer) {
    const { fails } = answer;
    return { id, fault: { blocked: fails === 'blocked', reason: fails, mayPass: fails === 'passing', halts: false } };
  }
  const claims = { total: answer.total ?? null, cut: null, repeats: answer.repeats ?? 0, copies: 0 };
  return { id, digest: { ...digestOf(answer.rows, span, day), ...claims } };
}

/** Runs the real planner and judge to their end. Answers arrive in any order. */
export function walkThrough(ask: (span: Span) => ArchiveAnswer, options: Options, next = () => 0, trace?: Trace) {
  const walk = new RangeScan({
    day: 1,
    maxWidth: MAX_DAYS,
    declaredCap: null,
    rememberedCap: null,
    filePerUnit: false,
    isFirstRead: true,
    storedUnits: [],
    concurrency: () => 1,
    rowsInMemory: Infinity,
    divisible: false,
    ...options,
  });
  const stored = new Set<number>();
  const ledger = new Map<number, readonly Finding[]>();
  const underWay: { request: PlannedRequest; id: number; answer: ArchiveAnswer }[] = [];
  const requests: PlannedRequest[] = [];
  while (requests.length <= MOST_REQUESTS) {
    for (let request = walk.next(); request; request = walk.next())
      underWay.push({ request, id: requests.push(request), answer: ask(request.span) });
    const [arrived] = underWay.length > 0 ? underWay.splice(Math.floor(next() * underWay.length), 1) : [];
    if (!arrived) break;
    const { request, id, answer } = arrived;
    if ('rows' in answer && isStored(request)) for (const row of answer.rows) stored.add(row.identity);
    walk.report(request, replyOf(id, request, answer, options.day ?? 1));
    const verdicts = walk.state.takeVerdicts();
    for (const verdict of verdicts) ledger.set(verdict.answer, verdict.findings);
    trace?.(id, request, answer, verdicts);
  }
  walk.finish();
  for (const verdict of walk.state.takeVerdicts()) ledger.set(verdict.answer, verdict.findings);
  return { endless: requests.length > MOST_REQUESTS, requests, stored, findings: [...ledger.values()].flat(), walk };
}

/** The rows that lie in time called complete, and that no scan has stored. */
export function lostRows(days: Days, ...scans: Scanned[]): ArchiveRow[] {
  const complete = completeIn(scans);
  const isLost = ({ identity, unit }: ArchiveRow) =>
    !scans.some(({ stored }) => stored.has(identity)) && complete.some((span) => contains(span, unit));
  return allRows(days).filter(isLost);
}

const completeIn = (scans: readonly Scanned[]) =>
  spansOf(
    scans.flatMap(({ findings }) => findings),
    'complete',
  );

/** Whether no request can get the day whole, or get it with room to spare under the cap. */
function cannotBeCovered(limits: Limits, day: number, rows: readonly ArchiveRow[]): boolean {
  if (limits.excludes || limits.ignoresDates) return true;
  if (day === limits.badDay || (limits.blocked && contains(limits.blocked, day))) return true;
  const inPages = limits.page ? limits.page * (limits.depth ?? 1) : Infinity;
  const leastCap = 0.75 * (1 - (limits.wander ?? 0)) * Math.min(limits.drop?.to ?? limits.cap ?? Infinity, inPages);
  return rows.length >= leastCap || rows.reduce((sum, row) => sum + row.bytes, 0) >= 0.7 * (limits.bytes ?? Infinity);
}

/** The days of a range that were left open, although they could have been fetched. */
export function needlessGaps(days: Days, limits: Limits, range: Span, ...scans: Scanned[]): number[] {
  // A scan that never sees a row stops with `no_records`, since nothing tells it that the source works.
  if (scans.every(({ stored, walk }) => stored.size === 0 && walk.stopped?.code === 'no_records')) return [];
  const open = subtract([range], completeIn(scans));
  const isOpen = (day: number) => open.some((span) => contains(span, day * (limits.perDay ?? 1)));
  return days.flatMap((rows, day) => (isOpen(day) && !cannotBeCovered(limits, day, rows) ? day : []));
}

export function play(behaviour: string, seed: number, trace?: Trace) {
  const roll = dice(seeded(seed));
  const anyShape = roll.oneOf(Object.keys(shapes) as (keyof typeof shapes)[]);
  const limits = behaviours[behaviour]?.(roll);
  if (!limits) throw new Error(`There is no behaviour "${behaviour}"`);
  const { shape = anyShape, perDay = 1, concurrency = 1, lastDays = DAYS } = limits;
  const days = makeRows(shape, roll, perDay, limits.rate);
  const range = { start: (DAYS - lastDays) * perDay, end: DAYS * perDay };
  const earlier = limits.stored ? allRows(days).filter(({ unit }) => unit < range.start) : [];
  const options = {
    targets: [range],
    storedUnits: earlier.slice(-100).map(({ unit }) => unit),
    bounds: { start: -Infinity, end: range.end },
    day: perDay,
    maxWidth: MAX_DAYS * perDay,
    concurrency: () => concurrency,
  };
  const first = walkThrough(createArchive(days, limits, roll.next, perDay), options, roll.next, trace);
  const scans = [first];

  // What a passing fault left open is asked for again when the fault is over, as `gaps` would.
  const { outage, blankAfter, blocked, ...others } = limits;
  const isBlockedOut = first.walk.stopped?.code === 'source_blocked';
  const lasting = isBlockedOut ? others : { ...others, blocked };
  const metFault = isBlockedOut || first.requests.length > Math.min(outage?.after ?? Infinity, blankAfter ?? Infinity);
  const targets = subtract([range], completeIn(scans));
  if (metFault && targets.length > 0) {
    const stored = allRows(days).filter(({ identity }) => first.stored.has(identity));
    const storedUnits = [...new Set([...options.storedUnits, ...stored.slice(-100).map(({ unit }) => unit)])];
    scans.push(walkThrough(createArchive(days, lasting, roll.next, perDay), { ...options, targets, storedUnits }));
  }
  return {
    shape,
    limits,
    endless: scans.some(({ endless }) => endless),
    lost: lostRows(days, ...scans),
    needlessGaps: needlessGaps(days, lasting, range, ...scans),
    requests: first.requests.length,
    cost: first.requests.length / fewestRequests(days.slice(-lastDays), limits),
  };
}
