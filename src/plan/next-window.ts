import { hasRows, isRound, LEAST_CAP } from '../judge/answer.js';
import { rankOf } from '../judge/profile.js';
import { tiesForLargest } from '../judge/verdict.js';
import { contains, hull, overlaps, type Span, widthOf } from '../model/span.js';
import { widthUnderCap } from './density.js';
import { bestOf, type Order, type Situation, unitAt, windowFrom } from './order.js';

/** Past this many failed units in a row, the rest of the stretch is sampled. */
const LONG_BAD_STRETCH = 16;
/** The share of a window that may go to overlapping its neighbour. */
const OVERLAP = 0.04;
/** The fewest windows that make it worth starting a second lane through a span. */
const LANE = 12;
/** An answer is held in memory whole, so dense time is asked for in windows of about this many rows. */
const COMFORTABLE_ROWS = 8000;
/** Enough to even out a quiet week or a busy month. */
const RECENT_ANSWERS = 6;

const sum = <T>(items: readonly T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0);

/** From the recent end, where rows are likeliest, unless cuts keep the oldest. */
function goesForward({ limits }: Situation): boolean {
  if (limits.cap && limits.cap.keeps !== 'any') return limits.cap.keeps === 'oldest';
  return limits.spans.some(({ kind }) => kind === 'forward');
}

/** The next window over `open` time, at most `widest` units wide. Null where it depends on a request under way. */
export function nextWindow(
  open: readonly Span[],
  underWay: readonly Span[],
  widest: number,
  situation: Situation,
): Order | null {
  const { limits, setbacks } = situation;
  const forward = goesForward(situation);
  const span = chooseSpan(forward ? open : open.toReversed(), underWay, forward, situation);
  if (!span) return null;
  const edge = forward ? span.start : span.end;

  const stretch = setbacks.bad.find(
    (bad) => (forward ? bad.end : bad.start) === edge && widthOf(bad) >= LONG_BAD_STRETCH,
  );
  if (stretch) {
    const leap = windowFrom(edge, Math.min(widthOf(stretch), Math.ceil(widthOf(span) / 2)), forward);
    return { span: unitAt(forward ? leap.end - 1 : leap.start), purpose: 'cover', standsFor: leap };
  }

  const limit = Math.min(widest, usualWidth(situation));
  const overlap = limits.cap ? 0 : overlapAt(edge, forward, limit, underWay, situation);
  let width = Math.min(limit - overlap, widthOf(span), setbacks.widthAllowed(edge, forward));
  if (limits.cap?.keeps === 'any') width = widthUnderCap(edge, width, forward, limits.cap, situation);
  const behind = width === 1 || width + overlap > setbacks.widthAllowed(edge, forward) ? 0 : overlap;
  return { span: windowFrom(forward ? edge - behind : edge + behind, width + behind, forward), purpose: 'cover' };
}

function usualWidth({ dossier, limits, hints, setbacks }: Situation): number {
  const { answers, era, terms } = dossier;
  // A source that answers wide windows with nothing shows it soonest if the first few narrow.
  if (
    era.withRows === 0 &&
    hints.length === 0 &&
    answers.length > 0 &&
    answers.length < 4 &&
    setbacks.bad.length === 0
  ) {
    return Math.max(Math.min(terms.day, terms.maxWidth), Math.floor(terms.maxWidth / 3 ** answers.length));
  }
  const recent = limits.cap ? [] : answers.slice(-RECENT_ANSWERS);
  const density = sum(recent, ({ rows }) => rows) / sum(recent, ({ span }) => widthOf(span));
  if (density * terms.maxWidth > COMFORTABLE_ROWS && recent.some(({ rows }) => rows > COMFORTABLE_ROWS / 2))
    return Math.max(1, Math.floor(COMFORTABLE_ROWS / density));
  // With the same count in every window, none would be larger than another.
  const tie = limits.cap
    ? undefined
    : dossier.whole.find(
        (answer) => (answer.total === null || isRound(answer.rows)) && tiesForLargest(answer, dossier),
      );
  return tie ? Math.max(1, widthOf(tie.span) - Math.max(1, Math.ceil((2 * widthOf(tie.span)) / tie.rows))) : Infinity;
}

function chooseSpan(
  open: readonly Span[],
  underWay: readonly Span[],
  forward: boolean,
  { dossier, limits, pending }: Situation,
): Span | null {
  // Under a cap, where a window ends is known only from its answer.
  const isTaken = (span: Span) =>
    limits.cap !== null && underWay.some((other) => (forward ? other.end === span.start : other.start === span.end));
  const free = open.filter((span) => !isTaken(span));
  const latest = dossier.answers.at(-1);
  const next = free.find((span) => latest && overlaps(span, latest.span)) ?? free[0];
  if (next) return next;
  const longest = bestOf(open, widthOf);
  const strides = dossier.answers
    .slice(-6)
    .flatMap((answer) => hull(answer.proof?.spans ?? pending.get(answer) ?? []) ?? []);
  if (!longest || strides.length === 0 || widthOf(longest) < LANE * Math.max(...strides.map(widthOf))) return null;
  return windowFrom(forward ? longest.end : longest.start, Math.floor(widthOf(longest) / 2), !forward);
}

/** How far to reach back over the neighbour, so that both hold a row: a free second opinion on both their ends. */
function overlapAt(
  edge: number,
  forward: boolean,
  width: number,
  underWay: readonly Span[],
  { dossier, targets }: Situation,
): number {
  const unit = forward ? edge - 1 : edge;
  const room = targets.find((target) => contains(target, unit));
  if (!room) return 0;
  const isFirstOpinion = dossier.answers.every(({ tested }) => tested === 0) && dossier.era.rows >= LEAST_CAP;
  const most = Math.min(
    Math.floor(width * (isFirstOpinion ? 1 / 3 : OVERLAP)),
    forward ? edge - room.start : room.end - edge,
  );
  if (underWay.some((span) => contains(span, unit))) return Math.min(most, Math.ceil(width / 200));
  const neighbour = dossier.answers.findLast((answer) => contains(answer.span, unit) && hasRows(answer));
  const row = neighbour?.units[rankOf(neighbour.units, edge) - (forward ? 1 : 0)];
  const distance =
    row === undefined || (neighbour?.rows ?? 0) < LEAST_CAP ? Infinity : forward ? edge - row : row - edge + 1;
  return distance <= most ? distance : 0;
}
