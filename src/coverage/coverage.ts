import type { SourceConfig } from '../config/dataset.js';
import type { LedgerEntry, Outcome } from '../core/ledger.js';
import { intersect, intersection, type Span, subtract, union } from '../core/span.js';

/** Time that is not whole, and the last thing that the ledger says of it. The span is null for a catalogue. */
export interface CoverageGap {
  readonly span: Span | null;
  readonly outcome: 'failed' | 'blocked' | 'truncated' | 'not_tried';
  readonly reason: string;
  /** The source no longer serves this time, so asking again cannot help. */
  readonly isOutOfReach?: boolean;
}

export const isFailure = (outcome: Outcome): outcome is 'failed' | 'blocked' | 'truncated' =>
  outcome === 'failed' || outcome === 'blocked' || outcome === 'truncated';

export const spansOf = (ledger: readonly Pick<LedgerEntry, 'span' | 'outcome'>[], outcome: Outcome): Span[] =>
  union(ledger.flatMap((entry) => (entry.outcome === outcome && entry.span ? [entry.span] : [])));

/** The time for which a source can be asked, by its `since`, `until` and `covers`. */
export const lifeOf = ({ lifetime, covers }: SourceConfig, now: number): Span => ({
  start: Math.max(lifetime.start, covers === undefined ? -Infinity : now - covers),
  end: Math.min(lifetime.end, now),
});

/** The time that no run need ask for again: it was fetched, or accepted, at least `lookback` after it had passed. */
export const finalSpans = (ledger: readonly LedgerEntry[], lookback: number): Span[] =>
  union(
    ledger.flatMap(({ span, outcome, askedAt, age = Infinity }) =>
      span && age >= lookback && (outcome === 'complete' || outcome === 'accepted')
        ? [{ start: span.start, end: Math.min(span.end, askedAt - lookback) }]
        : [],
    ),
  );

/** Divides spans by the latest of the entries that speaks of each part. The rest is `not_tried`. */
function attribute(spans: readonly Span[], entries: readonly LedgerEntry[]): (CoverageGap & { span: Span })[] {
  const gaps: (CoverageGap & { span: Span })[] = [];
  let rest = union(spans);
  for (const { span, outcome, evidence } of entries.toReversed()) {
    const parts = span ? rest.flatMap((each) => intersection(each, span) ?? []) : [];
    if (parts.length === 0) continue;
    const reason = outcome === 'pending' ? 'fetched, but the run ended before its evidence was in' : evidence;
    for (const part of parts) gaps.push({ span: part, outcome: isFailure(outcome) ? outcome : 'not_tried', reason });
    rest = subtract(rest, parts);
  }
  gaps.push(...rest.map((span) => ({ span, outcome: 'not_tried' as const, reason: 'not fetched yet' })));
  gaps.sort((a, b) => a.span.start - b.span.start);
  return gaps.reduce<typeof gaps>((merged, gap) => {
    const last = merged.at(-1);
    const continues = last?.span.end === gap.span.start && last.outcome === gap.outcome && last.reason === gap.reason;
    if (continues) merged[merged.length - 1] = { ...gap, span: { start: last.span.start, end: gap.span.end } };
    else merged.push(gap);
    return merged;
  }, []);
}

export interface Coverage {
  readonly gaps: readonly CoverageGap[];
  /** Covered by an earlier answer, but the latest one failed or was cut. */
  readonly unconfirmed: readonly (CoverageGap & { readonly run: number })[];
  readonly accepted: readonly CoverageGap[];
}

/** Coverage comes from the ledger alone. */
export function coverageOf(ledger: readonly LedgerEntry[], range: Span | null): Coverage {
  if (!range) return { gaps: [], unconfirmed: [], accepted: [] };
  const covered = spansOf(ledger, 'complete');
  const accepted = spansOf(ledger, 'accepted');
  const failures = ledger.filter(({ outcome }) => isFailure(outcome));
  const standingFailures = failures.flatMap((failure) => {
    const mending = ledger.filter(
      ({ answer, run }) => answer > failure.answer || (run === failure.run && answer !== failure.answer),
    );
    const spans = intersect(failure.span ? [failure.span] : [], [range]);
    return subtract(spans, spansOf(mending, 'complete')).map((span) => ({ ...failure, span }));
  });
  const troubled = standingFailures.map(({ span }) => span);
  const open = subtract([range], covered);
  const runs = [...new Set(standingFailures.map(({ run }) => run))];
  return {
    gaps: attribute(
      subtract(open, accepted),
      ledger.filter(({ outcome }) => isFailure(outcome) || outcome === 'pending'),
    ),
    unconfirmed: runs.flatMap((run) => {
      const own = standingFailures.filter((failure) => failure.run === run);
      return attribute(
        subtract(
          intersect(
            own.map(({ span }) => span),
            covered,
          ),
          accepted,
        ),
        own,
      ).map((gap) => ({ ...gap, run }));
    }),
    accepted: attribute(
      intersect([...open, ...troubled], accepted),
      ledger.filter(({ outcome }) => outcome === 'accepted'),
    ).flatMap(({ span, reason }) => attribute([span], failures).map((gap) => ({ ...gap, reason }))),
  };
}

/** A catalogue is as its latest reading left it. An acceptance holds while readings end as the accepted one did. */
export function catalogueCoverage(ledger: readonly LedgerEntry[]): Coverage {
  const readings = ledger.filter(({ outcome }) => outcome === 'complete' || isFailure(outcome));
  const latest = readings.at(-1);
  const none = { gaps: [], unconfirmed: [], accepted: [] };
  if (!latest) return { ...none, gaps: [{ span: null, outcome: 'not_tried', reason: 'not fetched yet' }] };
  const { outcome, evidence } = latest;
  if (!isFailure(outcome)) return none;
  const acceptance = ledger.findLast((entry) => entry.outcome === 'accepted');
  const accepted = acceptance && readings.findLast(({ answer }) => answer < acceptance.answer);
  const holds =
    accepted &&
    readings.every((reading) => reading.answer < accepted.answer || reading.outcome !== 'complete') &&
    accepted.outcome === outcome;
  return holds
    ? { ...none, accepted: [{ span: null, outcome, reason: acceptance.evidence }] }
    : { ...none, gaps: [{ span: null, outcome, reason: evidence }] };
}
