// Shortens a stream's ledger to the entries that still decide anything, so that an update need not read its whole life.

import { greatest, max } from 'd3-array';
import { DAY } from '../core/duration.js';
import type { LedgerEntry, Outcome } from '../core/ledger.js';
import { encloses, type Span, subtract, widthOf } from '../core/span.js';
import { withTrustedTimes } from './answer-times.js';
import { isFailure } from './coverage.js';
import { entriesOfRetention } from './retention.js';
import { SpanSet } from './span-set.js';

/** With the stamps by which `src/history/evidence.ts` tells whether one answer was asked for after another was stored. */
export type StampedEntry = LedgerEntry & { readonly askedAfter: number; readonly storedAt: number };

export interface FoldRules {
  /** Only time that is final under this lookback is joined. */
  readonly lookback: number;
  /** Updates ask for old windows again, so a joined entry must fit in one request. */
  readonly isAudited: boolean;
}

type Dated<Entry> = Entry & { readonly span: Span };

/** How wide a joined entry may be where none is asked for again. */
const WIDEST_JOINED = 366 * DAY;
/** The answers over this much of the latest time show how wide a window the source answers in full. */
const RECENT = 31 * DAY;

/** For each outcome that can be superseded, the later outcomes that take its place. Checks and splits say nothing. */
const SUPERSEDED_BY = {
  complete: ['complete'],
  truncated: ['complete', 'truncated'],
  failed: ['complete', 'truncated', 'failed', 'blocked'],
  blocked: ['complete', 'truncated', 'failed', 'blocked'],
  pending: ['complete', 'truncated', 'failed', 'blocked', 'pending'],
} as const satisfies Partial<Record<Outcome, readonly Outcome[]>>;

/** Of a complete entry, the parts that no later one covers. Any other entry stays whole if a part of it still stands. */
function standing<Entry extends LedgerEntry>(ledger: readonly Dated<Entry>[]): Dated<Entry>[] {
  const later = new Map<Outcome, SpanSet>();
  const retention = entriesOfRetention(ledger);
  const kept: Dated<Entry>[] = [];
  for (const entry of ledger.toReversed()) {
    const { span, outcome } = entry;
    if (outcome === 'check' || outcome === 'split') continue;
    if (outcome === 'accepted' || outcome === 'expired') {
      if (outcome === 'expired' && entry !== retention[0] && entry !== retention.at(-1)) continue;
      kept.push(entry);
      continue;
    }
    const parts = subtract(
      [span],
      SUPERSEDED_BY[outcome].flatMap((each) => later.get(each)?.near(span) ?? []),
    );
    if (outcome === 'complete') for (const part of parts.toReversed()) kept.push({ ...entry, span: part });
    else if (parts.length > 0) kept.push(entry);
    const own = later.get(outcome) ?? new SpanSet();
    later.set(outcome, own);
    own.add(span);
  }
  return kept.reverse();
}

const ageOf = ({ span, askedAt, age }: Dated<LedgerEntry>): number => age ?? askedAt - span.end;

/** It claims no more than either: it has waited as long as the older, and shows the source as the older did. */
const joined = <Entry extends StampedEntry>(a: Dated<Entry>, b: Dated<Entry>): Dated<Entry> => ({
  ...(a.answer > b.answer ? a : b),
  span: { start: a.span.start, end: b.span.end },
  age: Math.min(ageOf(a), ageOf(b)),
  run: Math.min(a.run, b.run),
  askedAfter: Math.min(a.askedAfter, b.askedAfter),
  storedAt: Math.min(a.storedAt, b.storedAt),
});

/** Each update leaves a thin slice of time that has become final. This joins the slices, and leaves a run's own windows apart. */
function joinSlices<Entry extends StampedEntry>(slices: readonly Dated<Entry>[], widest: number): Dated<Entry>[] {
  const result: Dated<Entry>[] = [];
  for (const slice of slices.toSorted((a, b) => a.span.start - b.span.start)) {
    const last = result.at(-1);
    const fits =
      last?.span.end === slice.span.start && last.run !== slice.run && slice.span.end - last.span.start <= widest;
    if (fits) result[result.length - 1] = joined(last, slice);
    else result.push(slice);
  }
  return result;
}

function widestRecent(ledger: readonly Dated<LedgerEntry>[]): number {
  const complete = ledger.filter(({ outcome, age }) => outcome === 'complete' && age === undefined);
  const end = max(complete, ({ span }) => span.end) ?? 0;
  return max(complete, ({ span }) => (span.end > end - RECENT ? widthOf(span) : 0)) ?? 0;
}

/** A catalogue's latest entry of each outcome, and the reading that its latest acceptance speaks of. */
function latestReadings<Entry extends LedgerEntry>(ledger: readonly Entry[]): Entry[] {
  const latest = new Map(ledger.map((entry) => [entry.outcome, entry]));
  const acceptance = latest.get('accepted')?.answer ?? -Infinity;
  const accepted = ledger.findLast(
    ({ answer, outcome }) => answer < acceptance && (outcome === 'complete' || isFailure(outcome)),
  );
  return [...latest.values(), ...(accepted ? [accepted] : [])];
}

/** The answers with the most rows and the greatest reach, which are evidence for later ones. */
function largestAnswers<Entry extends LedgerEntry>(ledger: readonly Entry[]): Entry[] {
  const measured = ledger.filter(({ reach }) => reach !== undefined).reverse();
  return [greatest(measured, ({ rows }) => rows), greatest(measured, ({ reach }) => reach)].flatMap(
    (entry) => entry ?? [],
  );
}

/**
 * A ledger that gives the same gaps and the same final time, whatever is appended to it. Under a longer lookback than
 * that of `rules`, less of it may count as final, and never more. Folding a folded ledger is as good as folding it whole.
 */
export function foldLedger<Entry extends StampedEntry>(whole: readonly Entry[], rules: FoldRules): Entry[] {
  const ledger = withTrustedTimes(whole, Infinity);
  const dated = ledger.filter((entry): entry is Dated<Entry> => entry.span !== null);
  const live = standing(dated);
  // Whether a failure or an accepted gap stands depends on the order of the answers over its time, which joining would lose.
  const troubled = new SpanSet();
  for (const { span, outcome } of live) if (isFailure(outcome) || outcome === 'accepted') troubled.add(span);
  const isSlice = (entry: Dated<Entry>) =>
    entry.outcome === 'complete' && ageOf(entry) >= rules.lookback && !troubled.overlaps(entry.span);
  const widest = Math.max(widestRecent(dated), rules.isAudited ? 0 : WIDEST_JOINED);
  const kept = [
    ...live.filter((entry) => !isSlice(entry)),
    ...joinSlices(live.filter(isSlice), widest),
    ...new Set(latestReadings(ledger.filter(({ span }) => !span))),
  ];
  const lacking = [...new Set(largestAnswers(ledger))].filter(
    (largest) => !kept.some(({ answer }) => answer === largest.answer),
  );
  // As checks, they cover nothing.
  const measures = lacking.map((entry) => ({ ...entry, outcome: 'check' as const, kinds: [] }));
  return [...kept, ...measures].sort((a, b) => a.answer - b.answer);
}

/**
 * As `foldLedger`, for a feed. Its latest readings without rows are taken back if it has rows again, so they supersede
 * only each other, and the reading before them stays as it is.
 */
export function foldFeedLedger<Entry extends StampedEntry>(ledger: readonly Entry[], rules: FoldRules): Entry[] {
  const latest = ledger.findLast(({ outcome, rows }) => outcome === 'complete' && rows > 0)?.answer ?? -Infinity;
  const later = new Map<Outcome, Span>();
  const kept: Entry[] = [];
  for (const entry of ledger.filter(({ answer }) => answer >= latest).reverse()) {
    const { span, outcome, rows } = entry;
    const isBlank = span !== null && rows === 0 && outcome !== 'accepted';
    const next = later.get(outcome);
    if (isBlank && next && encloses(next, span)) continue;
    if (isBlank) later.set(outcome, span);
    kept.push(entry);
  }
  return [
    ...foldLedger(
      ledger.filter(({ answer }) => answer < latest),
      rules,
    ),
    ...kept.reverse(),
  ];
}

/**
 * A folded ledger in which the `named` answers can be looked up by their ids again. Only their complete and pending
 * findings are put back: a cut that the fold left out was made good by answers that may have lost their order since.
 */
export function withNamedAnswers<Entry extends LedgerEntry>(
  folded: readonly Entry[],
  named: readonly Entry[],
): Entry[] {
  const ids = new Set(named.map(({ answer }) => answer));
  const counts = ({ outcome }: Entry) => outcome === 'complete' || outcome === 'pending';
  return [
    ...folded.map((entry) => (ids.has(entry.answer) ? { ...entry, answer: 0 } : entry)),
    ...named.map((entry) => (counts(entry) ? entry : { ...entry, outcome: 'check' as const })),
  ];
}
