import { dayOf } from '../model/grid.js';
import type { LedgerEntry } from '../model/ledger.js';
import { hull, type Span, subtract } from '../model/span.js';
import { catalogueStanding, isSetback, type Lack, spansOf, standingOf } from '../plan/coverage.js';
import type { Question } from '../store/store.js';
import { rangeFor } from './assignment.js';
import type { Session } from './session.js';
import type { Stream } from './stream.js';
import type { Gap, Summary } from './summary.js';

export const isoOf = (instant: number | undefined): string | null =>
  instant === undefined ? null : new Date(instant).toISOString();

export const gapOf = ({ name }: Stream, { span, outcome, reason }: Lack): Gap => ({
  ...name,
  start: isoOf(span?.start),
  end: isoOf(span?.end),
  outcome,
  reason,
});

export interface Review {
  readonly streams: readonly Stream[];
  readonly range: Span;
  readonly now: number;
  /** Null where nothing was run. */
  readonly run: number | null;
  readonly questions: readonly Question[];
}

type Reviewed = Pick<Summary, 'range' | 'windows' | 'evidence' | 'gaps' | 'unconfirmed' | 'accepted' | 'repair'>;

/** The part of a summary that the ledger decides. */
export async function reviewLedger(
  { store, dataset }: Session,
  { streams, range, now, run, questions }: Review,
): Promise<Reviewed> {
  const windows = { complete: 0, truncated: 0, failed: 0, blocked: 0 };
  const evidence: Record<string, number> = {};
  const [gaps, unconfirmed, accepted]: [Gap[], Gap[], Gap[]] = [[], [], []];
  const [ranges, toRefetch]: [Span[], Span[]] = [[], []];
  for (const stream of streams) {
    const ledger = await store.ledger(stream.name);
    const own = stream.source.kind === 'catalogue' ? null : rangeFor(stream, ledger, range, now);
    const standing = stream.source.kind === 'catalogue' ? catalogueStanding(ledger) : standingOf(ledger, own);
    const failedAgain = standing.unconfirmed.filter((lack) => lack.run === run);
    const lacks = [...standing.gaps, ...failedAgain];
    gaps.push(...[...standing.gaps, ...openQuestions(stream, questions, lacks)].map((lack) => gapOf(stream, lack)));
    unconfirmed.push(...failedAgain.map((lack) => gapOf(stream, lack)));
    accepted.push(...standing.accepted.map((lack) => gapOf(stream, lack)));
    toRefetch.push(...failedAgain.flatMap(({ span }) => span ?? []));
    if (own) ranges.push(own);

    for (const entry of windowsOf(ledger.filter((each) => each.run === run))) {
      if (entry.outcome === 'complete' || isSetback(entry.outcome)) windows[entry.outcome]++;
      if (entry.outcome !== 'complete') continue;
      for (const kind of entry.evidence.split(':')[0]?.split(', ') ?? []) evidence[kind] = (evidence[kind] ?? 0) + 1;
    }
  }
  const shown = Number.isFinite(range.start) && range.start < range.end ? range : hull(ranges);
  const refetch = hull(toRefetch);
  const day = (instant: number) => dayOf(instant, dataset.timezone);
  const repair = [
    ...(gaps.length > 0 ? ['backfill gaps'] : []),
    ...(refetch ? [`backfill --from ${day(refetch.start)} --to ${day(refetch.end - 1)} --refetch`] : []),
  ];
  return {
    range: shown && { start: isoOf(shown.start) as string, end: isoOf(shown.end) as string },
    windows,
    evidence,
    gaps,
    unconfirmed,
    accepted,
    repair,
  };
}

/** One entry for each answer and outcome, without the setbacks that another answer of the run made good. */
function windowsOf(entries: readonly LedgerEntry[]): LedgerEntry[] {
  const complete = spansOf(entries, 'complete');
  const standing = entries.filter(
    ({ span, outcome }) => !isSetback(outcome) || !span || subtract([span], complete).length > 0,
  );
  return [...new Map(standing.map((entry) => [`${entry.answer} ${entry.outcome}`, entry])).values()];
}

/** Time that must be asked for again before a change is believed is a gap, where it is not one already. */
function openQuestions({ name }: Stream, questions: readonly Question[], known: readonly Lack[]): Lack[] {
  const own = questions.filter(({ stream }) => stream.source === name.source && stream.partition === name.partition);
  const lack = {
    outcome: 'not_tried',
    reason: 'a record seems to have changed, and this must be asked for again to be sure',
  } as const;
  if (own.some(({ span }) => !span)) return known.length > 0 ? [] : [{ span: null, ...lack }];
  const spans = own.flatMap(({ span }) => span ?? []);
  return subtract(
    spans,
    known.flatMap(({ span }) => span ?? []),
  ).map((span) => ({ span, ...lack }));
}
