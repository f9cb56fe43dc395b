import { dayOf } from '../model/grid.js';
import type { LedgerEntry } from '../model/ledger.js';
import { hull, type Span, subtract } from '../model/span.js';
import { catalogueStanding, type Lack, standingOf } from '../plan/coverage.js';
import type { Question } from '../store/store.js';
import { adviceFor } from './advice.js';
import { rangeFor } from './assignment.js';
import { countOutcomes, windowsOf } from './count-windows.js';
import type { Session } from './session.js';
import type { Stream } from './stream.js';
import type { Advice, Gap, Summary } from './summary.js';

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

type Reviewed = Pick<
  Summary,
  'range' | 'windows' | 'evidence' | 'gaps' | 'unconfirmed' | 'accepted' | 'advice' | 'repair'
>;

/** The part of a summary that the ledger decides. */
export async function reviewLedger(
  { store, dataset }: Session,
  { streams, range, now, run, questions }: Review,
): Promise<Reviewed> {
  const windows: LedgerEntry[] = [];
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
      windows.push(entry);
      if (entry.outcome !== 'complete') continue;
      for (const kind of entry.evidence.split(':')[0]?.split(', ') ?? []) evidence[kind] = (evidence[kind] ?? 0) + 1;
    }
  }
  const advice: Advice[] = [];
  for (const source of new Set(streams.map((stream) => stream.source))) {
    advice.push(...adviceFor(source, (await store.sourceState(source)).learned, [...gaps, ...unconfirmed]));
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
    windows: countOutcomes(windows),
    evidence,
    gaps,
    unconfirmed,
    accepted,
    advice,
    repair,
  };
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
