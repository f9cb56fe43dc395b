import { group } from 'd3-array';
import { backfill, spellCommand } from '../core/command-line.js';
import { dayOf } from '../core/grid.js';
import { isoOrNull, isoSpanOf } from '../core/iso.js';
import type { LedgerEntry } from '../core/ledger.js';
import { hull, intersect, type Span, subtract } from '../core/span.js';
import { countOutcomes, windowsOf } from '../coverage/count-windows.js';
import type { CoverageGap } from '../coverage/coverage.js';
import type { RefetchRequest } from '../store/store.js';
import { adviceFor, adviceForOutOfReach } from './advice.js';
import type { UndoneWork } from './budget/estimate.js';
import type { DatasetContext } from './context.js';
import type { GapOptions } from './options.js';
import { parentRepairs } from './partitions/parents.js';
import type { Stream } from './stream.js';
import { labelOf, sourcesNamed } from './stream.js';
import { coverageOfStreams, owedRange } from './stream-coverage.js';
import type { Advice, Gap, Summary } from './summary.js';

export const gapOf = ({ name }: Pick<Stream, 'name'>, { span, outcome, reason }: CoverageGap): Gap => ({
  ...name,
  start: isoOrNull(span?.start),
  end: isoOrNull(span?.end),
  outcome,
  reason,
});

export interface ReviewScope {
  readonly streams: readonly Stream[];
  readonly range: Span;
  readonly now: number;
  /** Null where nothing was run. */
  readonly run: number | null;
  readonly questions: readonly RefetchRequest[];
  /** Time that is unconfirmed because its stored rows are held. */
  readonly held?: readonly Gap[];
  /** What the run set out to ask for, and its budget did not reach. */
  readonly undone?: readonly UndoneWork[];
  /** What chose the streams. */
  readonly selection?: GapOptions;
}

type Reviewed = Pick<
  Summary,
  'range' | 'windows' | 'evidence' | 'gaps' | 'unconfirmed' | 'accepted' | 'advice' | 'repair'
>;

/** The part of a summary that the ledger decides. */
export async function reviewLedger(
  context: DatasetContext,
  { streams, range, now, run, questions, held = [], undone = [], selection = {} }: ReviewScope,
): Promise<Reviewed> {
  const { store, dataset, target } = context;
  const windows: LedgerEntry[] = [];
  const evidence: Record<string, number> = {};
  const [gaps, outOfReach, unconfirmed, accepted]: [Gap[], Gap[], Gap[], Gap[]] = [[], [], [], []];
  const [ranges, toRefetch]: [Span[], Span[]] = [[], []];
  const questionsOf = group(questions, ({ stream }) => labelOf({ name: stream }));
  const undoneOf = new Map(undone.map((work) => [labelOf(work.stream), work]));
  const unreached: Gap[] = [];
  for await (const { stream, ledger, coverage } of coverageOfStreams(context, streams, range, now)) {
    const own = owedRange(stream, ledger, range, now);
    outOfReach.push(...coverage.gaps.filter(({ isOutOfReach }) => isOutOfReach).map((gap) => gapOf(stream, gap)));
    const failedAgain = coverage.unconfirmed.filter((gap) => gap.run === run);
    const known = [...coverage.gaps, ...failedAgain];
    const open = openQuestions(questionsOf.get(labelOf(stream)) ?? [], known);
    gaps.push(
      ...[...coverage.gaps.filter(({ isOutOfReach }) => !isOutOfReach), ...open].map((gap) => gapOf(stream, gap)),
    );
    const named = [...known, ...open, ...coverage.accepted];
    const { wanted = [], followUps = [] } = undoneOf.get(labelOf(stream)) ?? {};
    const left = notAskedAgain(stream, wanted, own, named);
    toRefetch.push(
      ...intersect(
        followUps,
        left.flatMap(({ span }) => span ?? []),
      ),
    );
    unreached.push(...left.map((gap) => gapOf(stream, gap)));
    unconfirmed.push(...failedAgain.map((gap) => gapOf(stream, gap)));
    accepted.push(...coverage.accepted.map((gap) => gapOf(stream, gap)));
    toRefetch.push(...failedAgain.flatMap(({ span }) => span ?? []));
    if (own) ranges.push(own);

    for (const entry of windowsOf(ledger.filter((each) => each.run === run))) {
      windows.push(entry);
      for (const kind of entry.kinds ?? []) evidence[kind] = (evidence[kind] ?? 0) + 1;
    }
  }
  const advice: Advice[] = [];
  for (const source of new Set(streams.map((stream) => stream.source))) {
    advice.push(
      ...adviceFor(source, (await store.sourceState(source)).learned, [...gaps, ...unconfirmed]),
      ...adviceForOutOfReach(source, outOfReach),
    );
  }
  const shown = Number.isFinite(range.start) && range.start < range.end ? range : hull(ranges);
  const refetch = hull(toRefetch);
  const day = (instant: number) => dayOf(instant, dataset.timezone);
  const partition = [selection.partition ?? []].flat().map((each) => dataset.redact(each));
  const only = partition.flatMap((each) => ['--partition', each]);
  const own = [
    ...(gaps.length + outOfReach.length + held.length > 0 ? [backfill('gaps', ...only)] : []),
    ...(refetch ? [backfill('--from', day(refetch.start), '--to', day(refetch.end - 1), '--refetch', ...only)] : []),
  ].map((command) => spellCommand(command, target));
  // Partitions that were chosen by name are whole, whatever others their parent lacks.
  const ofParents = only.length > 0 ? [] : parentRepairs(context, sourcesNamed(dataset, selection.source), range);
  const repair = [...new Set([...ofParents, ...own])];
  return {
    range: shown && isoSpanOf(shown),
    windows: countOutcomes(windows),
    evidence,
    gaps: [...outOfReach, ...gaps],
    unconfirmed: [...unconfirmed, ...held, ...unreached],
    accepted,
    advice: partition.length > 0 ? advice.map((each) => ({ ...each, partition })) : advice,
    repair,
  };
}

/** Covered time that the budget did not reach is unconfirmed, since records may have come since it was fetched. */
function notAskedAgain(
  { source }: Stream,
  undone: readonly Span[],
  owed: Span | null,
  named: readonly CoverageGap[],
): CoverageGap[] {
  if (undone.length === 0) return [];
  const gap = { outcome: 'not_tried', reason: 'the budget ended before this was fetched again' } as const;
  if (!source.coversTime) return named.length > 0 ? [] : [{ span: null, ...gap }];
  return subtract(
    intersect(undone, owed ? [owed] : []),
    named.flatMap(({ span }) => span ?? []),
  ).map((span) => ({ span, ...gap }));
}

/** Time that must be asked for again before a change is believed is a gap, where it is not one already. */
function openQuestions(own: readonly RefetchRequest[], known: readonly CoverageGap[]): CoverageGap[] {
  const gap = {
    outcome: 'not_tried',
    reason: 'a record seems to have changed, and this must be asked for again to be sure',
  } as const;
  if (own.some(({ span }) => !span)) return known.length > 0 ? [] : [{ span: null, ...gap }];
  const spans = own.flatMap(({ span }) => span ?? []);
  return subtract(
    spans,
    known.flatMap(({ span }) => span ?? []),
  ).map((span) => ({ span, ...gap }));
}
