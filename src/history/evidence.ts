import { group } from 'd3-array';
import { DAY } from '../core/duration.js';
import type { Grid } from '../core/grid.js';
import type { Finding } from '../core/ledger.js';
import { ALL_TIME, contains, encloses, intersection, overlaps, type Span, subtract } from '../core/span.js';
import type { Miss, Version } from './version.js';

/** A finding of the latest verdict on an answer, with the stamps between which the answer came. */
export interface LedgerFinding extends Pick<Finding, 'span' | 'outcome'> {
  readonly stream: number;
  readonly answer: number;
  readonly run: number;
  readonly asked: Span | null;
  readonly askedAfter: number;
  readonly storedAt: number;
}

/** Where a source can be asked. */
export interface SourceReach {
  /** Null for a source that is not asked by time. */
  readonly grid: Grid | null;
  readonly reach: Span;
  /** By stream, the lifetimes of the partitions that have their own. */
  readonly lifetimes?: ReadonlyMap<number, Span>;
}

export type LedgerEvidence = ReturnType<typeof createEvidence>;

const instant = (time: number): Span => ({ start: time, end: time + 1 });
const spanOf = ({ span }: LedgerFinding) => span ?? ALL_TIME;
const isComplete = ({ outcome }: LedgerFinding) => outcome === 'complete';

const cover = (findings: readonly LedgerFinding[], place: Span | null): boolean =>
  place ? subtract([place], findings.map(spanOf)).length === 0 : findings.length > 0;

/** The time in which the source serves the row. Null for a catalogue. */
export function placeOf(row: Version, { grid }: SourceReach): Span | null {
  if (!grid) return null;
  return row.at === null ? row.cameIn : instant(row.at);
}

/** What the ledger and the misses prove about stored rows. */
export function createEvidence(ledger: readonly LedgerFinding[]) {
  const byStream = group(ledger, ({ stream }) => stream);
  const byAnswer = group(ledger, ({ answer }) => answer);
  const byDay = new Map<string, LedgerFinding[]>();

  function findingsOver(stream: number, place: Span | null): LedgerFinding[] {
    let findings = byStream.get(stream) ?? [];
    if (!place) return findings;
    const start = Math.floor(place.start / DAY) * DAY;
    const day = { start, end: start + DAY };
    if (encloses(day, place)) {
      findings = byDay.get(`${stream} ${start}`) ?? findings.filter((each) => overlaps(spanOf(each), day));
      byDay.set(`${stream} ${start}`, findings);
    }
    return findings.filter((each) => overlaps(spanOf(each), place));
  }

  /**
   * The findings of the answer behind a miss. A row outside its window has a miss only because the answer brought
   * another row of its key, so the findings count for it too.
   */
  const findingsOfMiss = ({ answer }: Miss, place: Span | null): LedgerFinding[] =>
    (byAnswer.get(answer) ?? [])
      .map((each) => (place && each.asked && !overlaps(each.asked, place) ? { ...each, span: place } : each))
      .filter((each) => !place || overlaps(spanOf(each), place));

  const lacking = (row: Version, stream: number, place: Span | null): LedgerFinding[] =>
    row.misses
      .flatMap((miss) => (miss.stream === stream ? findingsOfMiss(miss, place) : []))
      .filter(isComplete)
      .sort((a, b) => a.storedAt - b.storedAt);

  /** Whether the source reaches that time, and a complete answer has followed every cut one there. */
  function canAsk(stream: number, place: Span | null, { reach, lifetimes }: SourceReach): boolean {
    if (place && !encloses(reach, place)) return false;
    if (place && !overlaps(lifetimes?.get(stream) ?? ALL_TIME, place)) return false;
    const findings = findingsOver(stream, place);
    return findings
      .filter(({ outcome }) => outcome === 'truncated' || outcome === 'accepted')
      .every((cut) => {
        const later = findings.filter((each) => isComplete(each) && each.storedAt > cut.storedAt);
        return cover(later, place && intersection(place, spanOf(cut)));
      });
  }

  /** A source may file a row under the unit next to its own, if the window that brought it went that far. */
  function neighbours({ at, cameIn }: Version, { grid }: SourceReach): Span[] {
    if (at === null || !grid || !cameIn) return [];
    const unit = grid.indexOf(at);
    return [grid.startOf(unit) - 1, grid.startOf(unit + 1)].filter((time) => contains(cameIn, time)).map(instant);
  }

  return {
    canAsk,

    /** A complete window lacked the row. */
    isMissed(row: Version, stream: number, reachable: SourceReach): boolean {
      const place = placeOf(row, reachable);
      return row.misses.length > 0 && cover(lacking(row, stream, place), place);
    },

    /**
     * A second complete window lacked the row, and was asked for after the first was stored. The neighbouring units
     * were tried too, in case the source files the row there.
     */
    isConfirmed(row: Version, stream: number, reachable: SourceReach): boolean {
      const place = placeOf(row, reachable);
      const findings = lacking(row, stream, place);
      const first = findings.find((_, index) => cover(findings.slice(0, index + 1), place));
      if (!first) return false;
      const isLater = ({ askedAfter }: LedgerFinding) => askedAfter >= first.storedAt;
      const isTried = (each: LedgerFinding) =>
        isLater(each) && ['complete', 'failed', 'blocked'].includes(each.outcome);
      return (
        cover(findings.filter(isLater), place) &&
        neighbours(row, reachable).every(
          (next) => findingsOver(stream, next).some(isTried) || !canAsk(stream, next, reachable),
        )
      );
    },

    /**
     * Whether the stream served the row at that stamp or later. Every lack is recorded, so a complete answer without a
     * miss held it.
     */
    isSeenSince(row: Version, stream: number, reachable: SourceReach, stamp: number): boolean {
      if (row.misses.some((miss) => miss.stream === stream)) return false;
      if (row.seenAt >= stamp) return true;
      const place = placeOf(row, reachable);
      const since = findingsOver(stream, place).filter((each) => isComplete(each) && each.storedAt >= stamp);
      return cover(since, place);
    },

    /** The stamp from which answers show the source as it was when this row arrived. */
    freshFrom(row: Version, reachable: SourceReach): number {
      if (reachable.grid && row.at === null) return row.runStartedAt;
      return findingsOver(row.streams[0] ?? 0, placeOf(row, reachable))
        .filter((each) => isComplete(each) && each.storedAt < row.seenAt)
        .reduce((latest, lacked) => Math.max(latest, lacked.storedAt + 1), row.runStartedAt);
    },

    /** Whether the answer behind the miss is complete, or may still prove to be. */
    mayCount: (row: Version, miss: Miss, reachable: SourceReach): boolean =>
      findingsOfMiss(miss, placeOf(row, reachable)).some((each) => isComplete(each) || each.outcome === 'pending'),

    /**
     * Whether the answer that brought one row lacked another. In a catalogue that is never read whole, such as one with an
     * accepted depth limit, nothing else shows that a record has changed.
     */
    cameWithout: (arrival: Version, row: Version): boolean =>
      row.misses.some(({ answer }) => byAnswer.get(answer)?.some(({ storedAt }) => storedAt === arrival.seenAt)),

    /** The findings of the complete answers of a stream that lacked the row, oldest first. */
    lacking: (row: Version, stream: number, reachable: SourceReach): LedgerFinding[] =>
      lacking(row, stream, placeOf(row, reachable)),
  };
}
