import { greatest } from 'd3-array';
import { hull, intersection, type Span, sameSpan, widthOf } from '../../core/span.js';
import { extendMaxima, isFarSmaller, isRound, MARGIN, type ObservedAnswer } from '../judge/answer.js';
import { rowsIn } from '../judge/digest.js';
import { isClearedBy, mayBeMerelySmaller, needsHalves } from '../judge/verdict.js';
import { knownLoad } from './density.js';
import { ask, type EvidenceStep } from './evidence-step.js';
import { type PlanFacts, unitAt } from './planned-request.js';

export function halvesTest(answer: ObservedAnswer, { pending, targets }: PlanFacts): EvidenceStep {
  const expected = hull([...(pending.get(answer) ?? []), { start: answer.first, end: answer.last + 1 }]) ?? answer.span;
  const { start, end } =
    answer.missing.size > 0 || answer.emptyStretches.length > 0
      ? expected
      : (intersection(answer.span, hull(targets) ?? expected) ?? expected);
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

/**
 * A second look inside the largest unsorted answers. The overlap between windows shows a slight cut only where it takes
 * off an end.
 */
export function spotCheck(
  unsized: readonly ObservedAnswer[],
  { observations, targets }: PlanFacts,
): EvidenceStep | undefined {
  const close = unsized.filter(
    (answer) => mayBeMerelySmaller(answer, observations) && !isFarSmaller(answer, observations.maxima),
  );
  const about = greatest(close, ({ rows }) => rows);
  if (!about) return undefined;
  const { start, end } = about.span;
  const neighbour = greatest(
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

/**
 * Tests an answer of one unit, which cannot be halved. A wider window around it shows whether the source can give more.
 */
export function singleUnitTest(answer: ObservedAnswer, facts: PlanFacts): EvidenceStep {
  const { observations, bounds, limits } = facts;
  const { known, maxima } = observations;
  if (maxima.rows > answer.rows && needsHalves(answer, observations) && answer.tests <= 1)
    return ask(answer, { span: answer.span, purpose: 'again' });
  const reach = Math.min(2 * known.day, known.maxWidth >> 1);
  const wider = intersection(bounds, {
    start: answer.span.start - reach,
    end: answer.span.start + Math.min(reach + 1, known.maxWidth - reach),
  });
  if (wider && widthOf(wider) > 1 && !answer.widened && answer.rows === maxima.rows) {
    return ask(answer, { span: wider, purpose: 'wider' });
  }
  const nearRemembered =
    known.rememberedCap !== null &&
    answer.rows > MARGIN * known.rememberedCap &&
    MARGIN * maxima.rows < known.rememberedCap;
  return limits.cap ||
    nearRemembered ||
    (isRound(answer.rows) && answer.rows === maxima.rows && known.declaredCap === null)
    ? { giveUp: answer }
    : { takeAsWhole: answer };
}

/**
 * Asks for the inside of a cut answer. Sorted rows alone do not show that the cut was at one end, since the source may
 * have chosen rows first and sorted them afterwards.
 */
export function interiorTest(about: ObservedAnswer, { limits }: PlanFacts): EvidenceStep {
  const cut =
    greatest(limits.cap?.cuts ?? [], ({ first, last, missing }) => (last - first > 1 ? missing.size : -1)) ?? about;
  const { first, last, units } = cut;
  if (first >= last) return { giveUp: about };
  // The test must stay clear of a cap that wanders, and further clear if it did not the first time.
  const spared = Math.floor(units.length * (about.tests > 0 ? 0.25 : limits.cap?.alike ? 0 : 0.13));
  const inner = { start: (units[spared] as number) + 1, end: units.at(-1 - spared) as number };
  const span = widthOf(inner) > 0 ? inner : unitAt(limits.cap?.keeps === 'oldest' ? first : last);
  return { about, requests: [{ span, purpose: 'interior', about: cut }] };
}

/** Asks for one more window that is known to be over the cap, to see whether it is cut at the same size. */
export function steadyTest(
  about: ObservedAnswer,
  { observations, limits, bounds, failureHistory }: PlanFacts,
): EvidenceStep {
  const cuts = limits.cap?.cuts ?? [];
  const widest = Math.min(
    observations.known.maxWidth,
    failureHistory.spanLimit()?.good ?? Infinity,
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
    (span) => !failureHistory.isRisky(span) && !observations.answers.some((answer) => sameSpan(answer.span, span)),
  );
  const span = greatest(fresh, (candidate) => knownLoad(candidate, observations.answers).rows);
  return span && about.tests < 4 ? ask(about, { span, purpose: 'steady_cap' }) : { giveUp: about };
}

/** Asks again for a large answer: the one that, as a later answer, would clear the most pending ones. */
export function controlTest(unsized: readonly ObservedAnswer[], facts: PlanFacts): EvidenceStep | null {
  const { observations, failureHistory } = facts;
  const about = greatest(unsized, ({ rows }) => rows);
  if (!about) return null;
  const tooWide = failureHistory.spanLimit()?.bad ?? Infinity;
  const usable = observations
    .periodAnswers()
    .filter(({ span }) => widthOf(span) < tooWide && !failureHistory.isRisky(span))
    .reverse();
  const largest = [usable.toSorted((a, b) => b.rows - a.rows), usable.toSorted((a, b) => b.bytes - a.bytes)].flatMap(
    (sorted) => sorted.slice(0, 4),
  );
  const gains = (candidate: ObservedAnswer) =>
    Number(candidate.rows > about.after.rows) + Number(candidate.bytes > about.after.bytes);
  const control = greatest(largest.filter(gains), (candidate) => {
    const cleared = unsized.filter((answer) =>
      isClearedBy(answer, extendMaxima(answer.after, candidate), facts),
    ).length;
    const reach = Math.min(candidate.last - candidate.span.start + 1, candidate.span.end - candidate.first);
    return cleared + gains(candidate) / 4 + reach / observations.known.maxWidth / 8;
  });
  if (control) return ask(about, { span: control.span, purpose: 'larger_answer', repeats: control });
  const latest = observations.answers.at(-1);
  return latest && latest.arrivedAt > observations.periodStart ? { newLimitPeriod: latest } : { giveUp: about };
}
