import { type Answer, extend, hasRows, isFarSmaller, isRound, LEAST_CAP, MARGIN } from '../judge/answer.js';
import { rowsIn } from '../judge/profile.js';
import type { Side } from '../judge/verdict.js';
import {
  isOutgrown,
  leansOnCopies,
  mayBeCut,
  mayBeMerelySmaller,
  needsHalves,
  reachFor,
  sizeEvidence,
} from '../judge/verdict.js';
import { hull, intersection, type Span, sameSpan, widthOf } from '../model/span.js';
import { fullerWindow, knownLoad } from './density.js';
import { knownUnits, reachTest } from './known-rows.js';
import { bestOf, type Order, type Situation, unitAt } from './order.js';

export type Step =
  | { readonly orders: readonly Order[]; readonly about: Answer }
  /** No request can help this answer. */
  | { readonly giveUp: Answer }
  /** The large answers of the past cannot be had again. */
  | { readonly newEra: Answer }
  /** A single unit that is merely the largest answer. */
  | { readonly takeAsWhole: Answer }
  | { readonly unreachable: Side };

const MOST_TESTS = 6;

/** What would give the pending answers the evidence that they lack: size first, as its tests often show reach too. */
export function nextTest(situation: Situation): Step {
  const { dossier, limits, pending } = situation;
  const answers = [...pending.keys()];
  const worn = answers.find(({ tests }) => tests >= MOST_TESTS);
  if (worn) return { giveUp: worn };
  const doubled = answers.find(leansOnCopies);
  if (doubled) return ask(doubled, { span: unitAt(doubled.doubled as number), purpose: 'copies' });
  const unsized = answers
    .filter((answer) => answer.rows >= LEAST_CAP || needsHalves(answer, dossier))
    .filter((answer) => !sizeEvidence(answer, situation));

  const salvaged = unsized.filter((answer) => mayBeCut(answer, situation));
  const [cut] = salvaged;
  if (cut && !dossier.interiorChecked) return interiorTest(cut, situation);
  const awaitsSteadyCap = (answer: Answer) =>
    salvaged.includes(answer) ? answer.saidShort !== null : !isOutgrown(answer, dossier.era, situation);
  const nearCap = limits.cap && !limits.cap.steady ? unsized.find(awaitsSteadyCap) : undefined;
  if (nearCap) return steadyTest(nearCap, situation);

  const others = unsized.filter((answer) => !salvaged.includes(answer));
  const spot = limits.cap || dossier.sorted || dossier.spotChecked ? undefined : spotCheck(others, situation);
  if (spot) return spot;
  const largest = bestOf(
    others.filter((answer) => needsHalves(answer, dossier) || !isOutgrown(answer, dossier.era, situation)),
    ({ rows }) => rows,
  );
  const fuller =
    largest &&
    mayBeMerelySmaller(largest, dossier) &&
    !needsHalves(largest, dossier) &&
    largest.tests === 0 &&
    fullerWindow(situation);
  if (fuller) return ask(largest, { span: fuller, purpose: 'larger_answer' });
  if (largest) return widthOf(largest.span) > 1 ? halvesTest(largest, situation) : singleUnitTest(largest, situation);
  return controlTest(others, situation) ?? widthTest(answers, situation);
}

const ask = (about: Answer, ...orders: Order[]): Step => ({
  about,
  orders: orders.map((order) => ({ ...order, about })),
});

function halvesTest(answer: Answer, { pending, targets }: Situation): Step {
  const promised = hull([...(pending.get(answer) ?? []), { start: answer.first, end: answer.last + 1 }]) ?? answer.span;
  const { start, end } =
    answer.missing.size > 0 || answer.silences.length > 0
      ? promised
      : (intersection(answer.span, hull(targets) ?? promised) ?? promised);
  const median = answer.units[answer.units.length >> 1] ?? start;
  const onMedian = rowsIn(answer, unitAt(median));
  // Halves that share the median unit also show that the source includes both bounds.
  const parts =
    answer.first === answer.last
      ? [{ start, end: median }, { start: median + 1, end }, unitAt(median)]
      : answer.first < median && median < answer.last && onMedian <= answer.units.length / 4
        ? [
            { start, end: median + 1 },
            { start: median, end },
          ]
        : [median > answer.first ? median : median + 1].flatMap((middle) => [
            { start, end: middle },
            { start: middle, end },
          ]);
  return ask(
    answer,
    ...parts.filter((span) => widthOf(span) > 0).map((span) => ({ span, purpose: 'halves' as const })),
  );
}

/** Overlap shows a slight cut only where it takes off an end. For unsorted answers, a second pair of the largest is looked into. */
function spotCheck(unsized: readonly Answer[], { dossier, targets }: Situation): Step | undefined {
  const close = unsized.filter((answer) => mayBeMerelySmaller(answer, dossier) && !isFarSmaller(answer, dossier.era));
  const about = bestOf(close, ({ rows }) => rows);
  if (!about) return undefined;
  const { start, end } = about.span;
  const neighbour = bestOf(
    close.filter((other) => other !== about && other.span.start <= end && start <= other.span.end),
    ({ rows }) => rows,
  );
  const middle = !neighbour ? (start + end) / 2 : neighbour.span.start < start ? start : end;
  const half = 0.36 * widthOf(about.span);
  const span = intersection(
    { start: Math.floor(middle - half), end: Math.ceil(middle + half) },
    hull(targets) ?? about.span,
  );
  return ask(about, { span: span ?? about.span, purpose: 'spot' });
}

/** It cannot be halved. A wider window around it shows whether the source can give more. */
function singleUnitTest(answer: Answer, situation: Situation): Step {
  const { dossier, bounds, limits } = situation;
  const { terms, era } = dossier;
  if (era.rows > answer.rows && needsHalves(answer, dossier) && answer.tests <= 1)
    return ask(answer, { span: answer.span, purpose: 'again' });
  const reach = Math.min(2 * terms.day, terms.maxWidth >> 1);
  const wider = intersection(bounds, {
    start: answer.span.start - reach,
    end: answer.span.start + Math.min(reach + 1, terms.maxWidth - reach),
  });
  if (wider && widthOf(wider) > 1 && !answer.widened && answer.rows === era.rows) {
    return ask(answer, { span: wider, purpose: 'wider' });
  }
  const nearRemembered =
    terms.rememberedCap !== null &&
    answer.rows > MARGIN * terms.rememberedCap &&
    MARGIN * era.rows < terms.rememberedCap;
  return limits.cap ||
    nearRemembered ||
    (isRound(answer.rows) && answer.rows === era.rows && terms.declaredCap === null)
    ? { giveUp: answer }
    : { takeAsWhole: answer };
}

/** Sorted rows do not show that the cut was at one end: the source may have chosen first and sorted afterwards. */
function interiorTest(about: Answer, { limits }: Situation): Step {
  const cut =
    bestOf(limits.cap?.cuts ?? [], ({ first, last, missing }) => (last - first > 1 ? missing.size : -1)) ?? about;
  const { first, last, units } = cut;
  if (first >= last) return { giveUp: about };
  // It must stay clear of a cap that wanders, and further clear if it did not the first time.
  const spared = Math.floor(units.length * (about.tests > 0 ? 0.25 : limits.cap?.alike ? 0 : 0.13));
  const inner = { start: (units[spared] as number) + 1, end: units.at(-1 - spared) as number };
  const span = widthOf(inner) > 0 ? inner : unitAt(limits.cap?.keeps === 'oldest' ? first : last);
  return { about, orders: [{ span, purpose: 'interior', about: cut }] };
}

/** Asks for one more window that is known to be over the cap, to see whether it is cut at the same size. */
function steadyTest(about: Answer, { dossier, limits, bounds, setbacks }: Situation): Step {
  const cuts = limits.cap?.cuts ?? [];
  const widest = Math.min(
    dossier.terms.maxWidth,
    setbacks.spanLimit()?.good ?? Infinity,
    ...limits.spans.map(({ good }) => good),
  );
  const candidates = cuts.slice(-3).flatMap(({ span }): Span[] => {
    const width = Math.min(widest, 2 * widthOf(span) + 2);
    const step = Math.ceil(width / 200);
    const middle = Math.floor((span.start + span.end - width) / 2);
    return [0, -1, 1, -2, 2].flatMap(
      (shift) => intersection(bounds, { start: middle + shift * step, end: middle + shift * step + width }) ?? [],
    );
  });
  const fresh = candidates.filter(
    (span) => !setbacks.isRisky(span) && !dossier.answers.some((answer) => sameSpan(answer.span, span)),
  );
  const span = bestOf(fresh, (candidate) => knownLoad(candidate, dossier.answers).rows);
  return span && about.tests < 4 ? ask(about, { span, purpose: 'steady_cap' }) : { giveUp: about };
}

/** Asks again for the answer that outgrows the most. */
function controlTest(unsized: readonly Answer[], situation: Situation): Step | null {
  const { dossier, setbacks } = situation;
  const about = bestOf(unsized, ({ rows }) => rows);
  if (!about) return null;
  const tooWide = setbacks.spanLimit()?.bad ?? Infinity;
  const usable = dossier
    .eraAnswers()
    .filter(({ span }) => widthOf(span) < tooWide && !setbacks.isRisky(span))
    .reverse();
  const largest = [usable.toSorted((a, b) => b.rows - a.rows), usable.toSorted((a, b) => b.bytes - a.bytes)].flatMap(
    (sorted) => sorted.slice(0, 4),
  );
  const gains = (candidate: Answer) =>
    Number(candidate.rows > about.after.rows) + Number(candidate.bytes > about.after.bytes);
  const control = bestOf(largest.filter(gains), (candidate) => {
    const cleared = unsized.filter((answer) => isOutgrown(answer, extend(answer.after, candidate), situation)).length;
    const reach = Math.min(candidate.last - candidate.span.start + 1, candidate.span.end - candidate.first);
    return cleared + gains(candidate) / 4 + reach / dossier.terms.maxWidth / 8;
  });
  if (control) return ask(about, { span: control.span, purpose: 'larger_answer', repeats: control });
  const latest = dossier.answers.at(-1);
  return latest && latest.arrivedAt > dossier.eraStart ? { newEra: latest } : { giveUp: about };
}

function widthTest(answers: readonly Answer[], situation: Situation): Step {
  const { dossier, pending } = situation;
  const { edges, terms } = dossier;
  const needs = answers.flatMap((answer) => {
    const { span } = answer;
    const promised = hull(pending.get(answer) ?? []) ?? span;
    const reach = reachFor(answer, sizeEvidence(answer, situation), dossier);
    const lacks = (width: number, has: number) => width > Math.max(has, terms.day);
    const [forward, backward] = [promised.end - span.start, span.end - promised.start];
    const needs: { answer: Answer; side: Side; width: number; isEdge?: boolean }[] = [];
    if (lacks(forward, reach.forward)) needs.push({ answer, side: 'forward', width: forward });
    if (lacks(backward, reach.backward)) needs.push({ answer, side: 'backward', width: backward });
    if (!hasRows(answer) && lacks(widthOf(span), reach.withRows)) {
      needs.push({ answer, side: forward < backward ? 'backward' : 'forward', width: widthOf(span) });
    }
    const lacksEdge = (promised.end === span.end && !edges.last) || (promised.start === span.start && !edges.first);
    if (answer.after.withRows === 0 || lacksEdge) needs.push({ answer, side: 'forward', width: 1, isEdge: true });
    return needs;
  });
  const need = bestOf(needs, ({ width }) => width);
  if (!need) return { giveUp: answers[0] as Answer };
  const { answer, side, width } = need;
  if (need.isEdge) {
    const unit = bestOf(
      knownUnits(situation).filter((unit) => !situation.setbacks.isRisky(unitAt(unit))),
      (unit) => -knownLoad(unitAt(unit), dossier.answers).rows,
    );
    return unit === undefined
      ? { giveUp: answer }
      : ask(answer, { span: unitAt(unit), purpose: 'known_row', expects: unit });
  }
  const test = reachTest(side, width, situation);
  if (test && widthOf(test.span) === width) return ask(answer, { ...test, purpose: 'reach' });
  if (test && widthOf(test.span) > 1.2 * dossier.era[side]) return ask(answer, { ...test, purpose: 'reach' });
  if (!situation.unreachable[side]) return { unreachable: side };
  return test && widthOf(test.span) > answer.after[side]
    ? ask(answer, { ...test, purpose: 'reach' })
    : { giveUp: answer };
}
