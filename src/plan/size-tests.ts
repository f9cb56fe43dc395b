import { type Answer, extend, isFarSmaller, isRound, MARGIN } from '../judge/answer.js';
import { rowsIn } from '../judge/profile.js';
import { isOutgrown, mayBeMerelySmaller, needsHalves } from '../judge/verdict.js';
import { hull, intersection, type Span, sameSpan, widthOf } from '../model/span.js';
import { knownLoad } from './density.js';
import { bestOf, type Situation, unitAt } from './order.js';

import { ask, type Step } from './step.js';

export function halvesTest(answer: Answer, { pending, targets }: Situation): Step {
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
export function spotCheck(unsized: readonly Answer[], { dossier, targets }: Situation): Step | undefined {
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
export function singleUnitTest(answer: Answer, situation: Situation): Step {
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
export function interiorTest(about: Answer, { limits }: Situation): Step {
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
export function steadyTest(about: Answer, { dossier, limits, bounds, setbacks }: Situation): Step {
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
export function controlTest(unsized: readonly Answer[], situation: Situation): Step | null {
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
