import { greatest } from 'd3-array';
import { contains, encloses, hull, intersection, overlaps, type Span, widthOf } from '../../core/span.js';
import { MARGIN, type ObservedAnswer } from '../judge/answer.js';
import { rowsIn } from '../judge/digest.js';
import type { Cap } from '../judge/limits.js';
import { type PlanFacts, windowFrom } from './planned-request.js';

/** A lower bound on the rows in a span, and how many of its units no answer has looked at. */
export function knownLoad(span: Span, answers: readonly ObservedAnswer[]): { rows: number; unseen: number } {
  const near = answers.filter((answer) => overlaps(answer.span, span));
  const cuts = new Set([span.start, span.end]);
  for (const answer of near) {
    for (const edge of [answer.span.start, answer.span.end, answer.first, answer.last + 1])
      if (contains(span, edge)) cuts.add(edge);
  }
  const edges = [...cuts].sort((a, b) => a - b);
  let [rows, unseen] = [0, 0];
  for (let index = 1; index < edges.length; index++) {
    const piece = { start: edges[index - 1] as number, end: edges[index] as number };
    const covering = near.filter((answer) => contains(answer.span, piece.start));
    if (covering.length === 0) unseen += widthOf(piece);
    rows += covering.reduce((most, answer) => Math.max(most, rowsIn(answer, piece)), 0);
  }
  return { rows, unseen };
}

/** A window that straddles known answers and holds more rows than any of them, if the rows fall that way. */
export function fullerWindow({ observations, targets, failureHistory }: PlanFacts): Span | undefined {
  const STEPS = 16;
  const answers = observations.periodAnswers().filter(({ missing }) => missing.size === 0);
  const candidates = answers
    .toSorted((a, b) => b.rows - a.rows)
    .slice(0, 6)
    .flatMap(({ span }) =>
      Array.from({ length: 2 * STEPS }, (_, step) =>
        windowFrom(span.start + Math.round(((step - STEPS) / STEPS) * widthOf(span)), widthOf(span), true),
      ),
    )
    .filter((span) => targets.some((target) => encloses(target, span)) && !failureHistory.isRisky(span));
  const best = greatest(candidates, (span) => knownLoad(span, answers).rows);
  return best && knownLoad(best, answers).rows > observations.maxima.rows + 1 ? best : undefined;
}

/** How many times as many rows its window has as a cut answer shows. */
function scaleOf(sample: ObservedAnswer): number {
  if (sample.total !== null && sample.total > sample.distinct) return sample.total / Math.max(1, sample.distinct);
  const guess = 1.25;
  const weight = 4;
  return Math.max(1.05, (sample.tested + guess * weight) / (sample.held + weight));
}

/** The rows per unit in a span, by the answers there that seem whole. */
function densityIn(span: Span, whole: readonly (readonly [ObservedAnswer, Span])[]): number | null {
  let [rows, width] = [0, 0];
  for (const [answer, covered] of whole) {
    const common = intersection(span, covered);
    if (!common) continue;
    rows += rowsIn(answer, common);
    width += widthOf(common);
  }
  return width > 0 ? rows / width : null;
}

/** Under a cap that keeps any rows: the widest window from `edge` that should stay just under it. */
export function widthUnderCap(edge: number, widest: number, forward: boolean, cap: Cap, facts: PlanFacts): number {
  const { observations, pending } = facts;
  const week = 7 * observations.known.day;
  const hasTotals = cap.cuts.some(({ total }) => total !== null) && !observations.totalsAreCapped;
  const room =
    cap.alike || hasTotals
      ? Math.min(...cap.cuts.slice(-8).map(({ distinct }) => distinct)) - 1
      : MARGIN * observations.maxima.rows;
  const aim = room - 0.9 * Math.sqrt(room);
  const nearby = { start: edge - 3 * (widest + week), end: edge + 3 * (widest + week) };
  const answers = observations.answers.filter((answer) => overlaps(answer.span, nearby));
  const whole = answers.flatMap((answer) => {
    const covered = hull(answer.proof?.spans ?? pending.get(answer) ?? []);
    return covered ? [[answer, covered] as const] : [];
  });
  const isSample = (answer: ObservedAnswer) => answer.rows > room && !whole.some(([other]) => other === answer);
  const sample = answers.findLast((answer) => isSample(answer) && contains(answer.span, forward ? edge : edge - 1));

  const expectedRows = (width: number): number | null => {
    const window = windowFrom(edge, width, forward);
    // Whole weeks back, so that weekends fall where they will.
    const shift = (width > week / 7 ? Math.ceil(width / week) * week : width) * (forward ? -1 : 1);
    const behind = [1, 2, 3]
      .map((times) => densityIn({ start: window.start + times * shift, end: window.end + times * shift }, whole))
      .filter((density) => density !== null);
    const typical = behind.length === 3 ? behind.toSorted((a, b) => a - b)[1] : behind[0];
    const seen = sample && intersection(window, sample.span);
    if (!sample || !seen) return typical === undefined ? null : typical * width;
    const scale = scaleOf(sample);
    const sampled = rowsIn(sample, seen);
    const usual = typical ?? (scale * sample.units.length) / widthOf(sample.span);
    // The thinner the sample, the more the days behind count.
    const doubt =
      Math.min(1, (scale - 1) / Math.sqrt(room)) * Math.min(1, (usual * widthOf(seen)) / scale / Math.max(1, sampled));
    return (1 - doubt) * scale * sampled + doubt * usual * widthOf(seen) + usual * (width - widthOf(seen));
  };

  if (expectedRows(widest) === null) {
    const latest = whole.at(-1);
    const density = latest ? rowsIn(...latest) / widthOf(latest[1]) : 0;
    return Math.max(1, Math.min(widest, Math.floor(aim / density)));
  }
  let [fits, over] = [1, widest + 1];
  while (over - fits > Math.max(1, fits / 200)) {
    const width = Math.floor((fits + over) / 2);
    if ((expectedRows(width) ?? 0) <= aim) fits = width;
    else over = width;
  }
  return over > widest ? widest : fits;
}
