import type { Source } from '../config/dataset.js';
import type { LedgerEntry, Outcome } from '../model/ledger.js';
import { intersect, intersection, type Span, subtract, union } from '../model/span.js';

/** Time that is not whole, and the last thing that the ledger says of it. The span is null for a catalogue. */
export interface Lack {
  readonly span: Span | null;
  readonly outcome: 'failed' | 'blocked' | 'truncated' | 'not_tried';
  readonly reason: string;
}

export const isSetback = (outcome: Outcome): outcome is 'failed' | 'blocked' | 'truncated' =>
  outcome === 'failed' || outcome === 'blocked' || outcome === 'truncated';

export const spansOf = (ledger: readonly Pick<LedgerEntry, 'span' | 'outcome'>[], outcome: Outcome): Span[] =>
  union(ledger.flatMap((entry) => (entry.outcome === outcome && entry.span ? [entry.span] : [])));

/** When a source has records, as far as the config says. */
export const lifeOf = ({ lifetime, covers }: Source, now: number): Span => ({
  start: Math.max(lifetime.start, covers === undefined ? -Infinity : now - covers),
  end: Math.min(lifetime.end, now),
});

/** What no run need ask for again: it was fetched, or given up, at least `lookback` after it had passed. */
export const finalSpans = (ledger: readonly LedgerEntry[], lookback: number): Span[] =>
  union(
    ledger.flatMap(({ span, outcome, askedAt }) =>
      span && (outcome === 'complete' || outcome === 'accepted')
        ? [{ start: span.start, end: Math.min(span.end, askedAt - lookback) }]
        : [],
    ),
  );

/** Divides spans by the latest of the entries that speaks of each part. The rest is `not_tried`. */
function attribute(spans: readonly Span[], entries: readonly LedgerEntry[]): (Lack & { span: Span })[] {
  const lacks: (Lack & { span: Span })[] = [];
  let rest = union(spans);
  for (const { span, outcome, evidence } of entries.toReversed()) {
    const parts = span ? rest.flatMap((each) => intersection(each, span) ?? []) : [];
    if (parts.length === 0) continue;
    const reason = outcome === 'pending' ? 'fetched, but the run ended before its evidence was in' : evidence;
    for (const part of parts) lacks.push({ span: part, outcome: isSetback(outcome) ? outcome : 'not_tried', reason });
    rest = subtract(rest, parts);
  }
  lacks.push(...rest.map((span) => ({ span, outcome: 'not_tried' as const, reason: 'not fetched yet' })));
  lacks.sort((a, b) => a.span.start - b.span.start);
  return lacks.reduce<typeof lacks>((merged, lack) => {
    const last = merged.at(-1);
    const continues =
      last?.span.end === lack.span.start && last.outcome === lack.outcome && last.reason === lack.reason;
    if (continues) merged[merged.length - 1] = { ...lack, span: { start: last.span.start, end: lack.span.end } };
    else merged.push(lack);
    return merged;
  }, []);
}

export interface Standing {
  readonly gaps: readonly Lack[];
  /** Covered by an earlier answer, but the latest one failed or was cut. */
  readonly unconfirmed: readonly (Lack & { readonly run: number })[];
  readonly accepted: readonly Lack[];
}

/** Coverage comes from the ledger alone. */
export function standingOf(ledger: readonly LedgerEntry[], range: Span | null): Standing {
  if (!range) return { gaps: [], unconfirmed: [], accepted: [] };
  const covered = spansOf(ledger, 'complete');
  const accepted = spansOf(ledger, 'accepted');
  const setbacks = ledger.filter(({ outcome }) => isSetback(outcome));
  const standingSetbacks = setbacks.flatMap((setback) => {
    const mending = ledger.filter(
      ({ answer, run }) => answer > setback.answer || (run === setback.run && answer !== setback.answer),
    );
    const spans = intersect(setback.span ? [setback.span] : [], [range]);
    return subtract(spans, spansOf(mending, 'complete')).map((span) => ({ ...setback, span }));
  });
  const troubled = standingSetbacks.map(({ span }) => span);
  const open = subtract([range], covered);
  const runs = [...new Set(standingSetbacks.map(({ run }) => run))];
  return {
    gaps: attribute(
      subtract(open, accepted),
      ledger.filter(({ outcome }) => isSetback(outcome) || outcome === 'pending'),
    ),
    unconfirmed: runs.flatMap((run) => {
      const own = standingSetbacks.filter((setback) => setback.run === run);
      return attribute(
        subtract(
          intersect(
            own.map(({ span }) => span),
            covered,
          ),
          accepted,
        ),
        own,
      ).map((lack) => ({ ...lack, run }));
    }),
    accepted: attribute(
      intersect([...open, ...troubled], accepted),
      ledger.filter(({ outcome }) => outcome === 'accepted'),
    ).flatMap(({ span, reason }) => attribute([span], setbacks).map((lack) => ({ ...lack, reason }))),
  };
}

/** A catalogue is as its latest reading left it. An acceptance holds while readings end as the accepted one did. */
export function catalogueStanding(ledger: readonly LedgerEntry[]): Standing {
  const readings = ledger.filter(({ outcome }) => outcome === 'complete' || isSetback(outcome));
  const latest = readings.at(-1);
  const none = { gaps: [], unconfirmed: [], accepted: [] };
  if (!latest) return { ...none, gaps: [{ span: null, outcome: 'not_tried', reason: 'not fetched yet' }] };
  const { outcome, evidence } = latest;
  if (!isSetback(outcome)) return none;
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
