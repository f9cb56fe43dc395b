import { groups } from 'd3-array';
import type { SourceConfig } from '../config/dataset.js';
import type { LedgerEntry, Outcome } from '../core/ledger.js';
import { intersect, intersection, overlaps, type Span, subtract, union } from '../core/span.js';
import { SpanSet, touching } from './span-set.js';

/** Time that is not whole, and the last thing that the ledger says of it. The span is null for a catalogue. */
export interface CoverageGap {
  readonly span: Span | null;
  readonly outcome: 'failed' | 'blocked' | 'truncated' | 'not_tried';
  readonly reason: string;
  /** The source no longer serves this time, so asking again cannot help. */
  readonly isOutOfReach?: boolean;
}

type DatedGap = CoverageGap & { readonly span: Span };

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
function attribute(spans: readonly Span[], entries: readonly LedgerEntry[]): DatedGap[] {
  const gaps: DatedGap[] = [];
  const rest = new SpanSet(spans);
  for (const { span, outcome, evidence } of entries.toReversed()) {
    const reason = outcome === 'pending' ? 'fetched, but the run ended before its evidence was in' : evidence;
    for (const part of span ? rest.take(span) : [])
      gaps.push({ span: part, outcome: isFailure(outcome) ? outcome : 'not_tried', reason });
  }
  for (const span of rest.spans) gaps.push({ span, outcome: 'not_tried', reason: 'not fetched yet' });
  gaps.sort((a, b) => a.span.start - b.span.start);
  return gaps.reduce<DatedGap[]>((merged, gap) => {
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

/** The parts of the failures, within the range, that no later answer and no other answer of their run has completed. */
function standingParts(failures: readonly LedgerEntry[], ledger: readonly LedgerEntry[], range: Span) {
  const failed = new SpanSet(failures.flatMap(({ span }) => span ?? []));
  const complete = ledger.filter(({ span, outcome }) => outcome === 'complete' && span && failed.overlaps(span));
  return failures.flatMap((failure) => {
    const part = failure.span && intersection(failure.span, range);
    if (!part) return [];
    const mending = complete.filter(
      ({ answer, run, span }) =>
        span && overlaps(span, part) && (answer > failure.answer || (run === failure.run && answer !== failure.answer)),
    );
    return subtract([part], spansOf(mending, 'complete')).map((span) => ({ ...failure, span }));
  });
}

/** Accepted time, with the outcome that it had and the reason that the user gave. */
function acceptedGaps(spans: readonly Span[], acceptances: readonly LedgerEntry[], failures: readonly LedgerEntry[]) {
  const gaps = attribute(spans, failures);
  const gapSpans = gaps.map(({ span }) => span);
  return attribute(spans, acceptances).flatMap(({ span: accepted, reason }) =>
    gaps.slice(...touching(gapSpans, accepted)).flatMap(({ span, outcome }) => {
      const part = intersection(span, accepted);
      return part ? { span: part, outcome, reason } : [];
    }),
  );
}

/** Coverage comes from the ledger alone. */
export function coverageOf(ledger: readonly LedgerEntry[], range: Span | null): Coverage {
  if (!range) return { gaps: [], unconfirmed: [], accepted: [] };
  const covered = spansOf(ledger, 'complete');
  const accepted = spansOf(ledger, 'accepted');
  const failures = ledger.filter(({ outcome }) => isFailure(outcome));
  const standing = standingParts(failures, ledger, range);
  const open = subtract([range], covered);
  return {
    gaps: attribute(
      subtract(open, accepted),
      ledger.filter(({ outcome }) => isFailure(outcome) || outcome === 'pending'),
    ),
    unconfirmed: groups(standing, ({ run }) => run).flatMap(([run, own]) => {
      const failed = own.map(({ span }) => span);
      return attribute(subtract(intersect(failed, covered), accepted), own).map((gap) => ({ ...gap, run }));
    }),
    accepted: acceptedGaps(
      intersect([...open, ...standing.map(({ span }) => span)], accepted),
      ledger.filter(({ outcome }) => outcome === 'accepted'),
      failures,
    ),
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
