// The planner and judge of a source that takes a start and gives the next rows from it. One rule covers most time: an
// answer that is sorted by time holds all rows from its start up to the unit of its last row.

import { findingOf } from '../../core/failure.js';
import { type Judgement, provenBy } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { BLANK_SOURCE, NO_RECORDS, type StopReason } from '../plan/stop.js';
import {
  disorderIn,
  firstOf,
  LOSES_SEAM,
  lacksLastRows,
  lastOf,
  mayLackOldest,
  type OpenAnswer,
  whyNotFull,
} from './evidence.js';
import { OpenVerdicts } from './verdicts.js';

/** All times count grid units. */
export interface OpenScanOptions {
  /** The time to cover, ascending. Each comes with the units of the stored rows near its start. */
  readonly targets: readonly { readonly span: Span; readonly stored: readonly number[] }[];
  /** The earliest start that may be asked for, and the first unit of the future. */
  readonly bounds: Span;
  /** How many units make a day. At least one. */
  readonly day: number;
  /** `window.row_cap`, or infinite. */
  readonly cap: number;
  /** Where the stream has no row at all: whether another partition has some. */
  readonly hasLender: boolean;
}

export interface OpenRequest {
  readonly from: number;
  /** Only rows of this time are stored. */
  readonly target: Span;
  /** Set where the request only tests other answers, and says what for. */
  readonly check?: string;
  /** It goes to another partition. */
  readonly isBorrowed?: boolean;
}

type Steps<Result> = Generator<OpenRequest, Result, OpenAnswer>;

const MOST_TRIES = 3;
/** How many pages are read to get from an old stored row to the source's end. */
const MOST_WITNESSES = 20;
/** After a failure, the scan tries these many days further on. */
const DAYS_AFTER_FAILURE = [1, 7, 30];
const FAR_BACK_DAYS = 3650;

const truncated = (evidence: string): Judgement => ({ outcome: 'truncated', evidence });
const SHIFTING = truncated('the order of the rows changes between pages, which hides some. Ask for a fixed sort order');
const overfull = ({ rows }: OpenAnswer) =>
  truncated(`one unit of time fills a page of ${rows} rows, and the source cannot be asked for the rest of it`);

/** Ends the scan. With `voids`, the answers so far prove nothing either. */
class Stop {
  constructor(
    readonly why: StopReason,
    readonly voids = false,
  ) {}
}

export class OpenScan {
  stopped: StopReason | null = null;
  readonly verdicts = new OpenVerdicts();

  /** The sizes of the answers that later rows followed. */
  readonly #pages: number[] = [];
  #keepsOldest = false;
  #target: Span = { start: 0, end: 0 };
  #stored: readonly number[] = [];

  constructor(private readonly options: OpenScanOptions) {}

  /** Yields one request at a time, and takes its answer. */
  *requests(): Steps<void> {
    for (const { span, stored } of this.options.targets) {
      [this.#target, this.#stored] = [span, stored];
      this.verdicts.beginTarget(span);
      try {
        yield* this.#cover();
      } catch (error) {
        if (!(error instanceof Stop)) throw error;
        this.#stop(error);
      }
      this.verdicts.endTarget();
      if (this.stopped) return;
    }
  }

  *#cover(): Steps<void> {
    const { start, end } = this.#target;
    // Starting a unit early makes the first unit whole even where the source reads its start as exclusive.
    let answer = yield* this.#askFrom(Math.max(start - 1, Math.min(start, this.options.bounds.start)));
    let before: OpenAnswer | null = null;
    let doubts = 0;
    if (answer.rows > 0) yield* this.#checkStart(answer);
    for (;;) {
      const last = lastOf(answer);
      let next: OpenAnswer | null;
      if (last > answer.from) {
        const figures = `${answer.rows} rows, oldest first, lead past this time`;
        this.verdicts.judge(answer.id, last, answer.skipsRows ? SHIFTING : provenBy(['interior'], figures));
        if (last >= end) return;
        next = yield* this.#askFrom(last);
        if (next.from === last && lacksLastRows(answer, next) && lastOf(next) !== last) {
          // The rows may have been withdrawn just now. Then the earlier start gives another answer too.
          if (++doubts === MOST_TRIES) throw next.rows === 0 ? new Stop(BLANK_SOURCE) : new Stop(LOSES_SEAM, true);
          const again = yield* this.#askFrom(answer.from);
          if (again.rows === 0) throw new Stop(BLANK_SOURCE);
          answer = again;
          continue;
        }
        if (lastOf(next) > last) this.#notePage(answer);
        doubts = 0;
        before = answer;
      } else {
        next = answer.rows > 0 ? yield* this.#passUnit(answer, before) : yield* this.#confirmEnd(answer, null, before);
        if (!next || this.verdicts.position >= end) return;
        doubts = next.from > answer.from || lastOf(next) > next.from ? 0 : doubts + 1;
        if (doubts === MOST_TRIES) throw new Stop(BLANK_SOURCE);
      }
      answer = next;
    }
  }

  /** A source that gives its newest rows, whatever the start, looks at first like one whose rows begin late. */
  *#checkStart(answer: OpenAnswer): Steps<void> {
    const { bounds, day, cap } = this.options;
    if (this.#keepsOldest || !mayLackOldest(answer, this.verdicts.position, this.#stored, cap)) return;
    const [first, last] = [firstOf(answer), lastOf(answer)];
    if (last + 1 < bounds.end) {
      const later = yield* this.#check(last + 1, 'rows after the last of a full page');
      // A row of the last hour may have arrived since, so it does not show that the page was cut at its end.
      const settled = bounds.end - Math.floor(day / 24);
      this.#keepsOldest = later.dated.some(({ unit }) => unit > last && unit < settled);
      if (this.#keepsOldest) return;
    }
    if (answer.from > bounds.start) {
      const earlier = yield* this.#check(this.#farBefore(answer.from), 'rows before the first of a full page');
      if (firstOf(earlier) < first) return;
    }
    const reason = `every start gives the same ${answer.rows} rows, which may be only the newest. If the source has none before them, set \`since\``;
    this.verdicts.judge(answer.id, first + 1, truncated(reason));
  }

  /** The answer has no row after its start: it is the source's end, or one unit fills the page. Null at the end. */
  *#passUnit(stalled: OpenAnswer, before: OpenAnswer | null): Steps<OpenAnswer | null> {
    const { bounds, day } = this.options;
    // A source that rounds its start down, or its times, moves on only with the next minute, hour or day.
    const strides = new Set([1, day / 1440, day / 24, day, 2 * day].filter((units) => units >= 1).map(Math.floor));
    for (const from of [...strides].map((stride) => stalled.from + stride)) {
      if (from >= bounds.end) return yield* this.#confirmEnd(null, stalled, before);
      const isWanted = from < this.#target.end;
      const next = yield* isWanted ? this.#ask(from) : this.#check(from, 'rows after the end of the range');
      if (next.failure) throw failedBy(next);
      if (next.rows === 0) return yield* this.#confirmEnd(next, stalled, before);
      if (lastOf(next) < from) continue;
      // A page may be short once, and rows may have arrived since. Only a full page is not worth a second try.
      const again = stalled.rows === Math.max(...this.#pages) ? stalled : yield* this.#askFrom(stalled.from);
      if (lastOf(again) > again.from) return again;
      this.#notePage(stalled);
      this.verdicts.judge(stalled.id, from, overfull(stalled));
      return next;
    }
    throw new Stop({ ...BLANK_SOURCE, code: 'dates_ignored', reason: 'every later start gives the same rows again' });
  }

  /**
   * Judges the rest of the target, which seems to have no rows after `stalled`. `empty` is missing where a later start
   * would lie in the future. Gives an answer to go on from if the source has more rows after all.
   */
  *#confirmEnd(
    empty: OpenAnswer | null,
    stalled: OpenAnswer | null,
    before: OpenAnswer | null,
  ): Steps<OpenAnswer | null> {
    const { from } = (stalled ?? empty) as OpenAnswer;
    const emptyFrom = empty?.from ?? Infinity;
    const witness = yield* this.#findWitness(from, emptyFrom, stalled, before);
    if (witness.isContrary) return yield* this.#askFrom(from);

    let proof = provenBy(['end_of_pages'], `no later rows, and an earlier start then gave ${witness.answer.rows}`);
    if (stalled) {
      const isCut = before !== null && lastOf(before) === from && lacksLastRows(before, stalled);
      const kind = isCut ? null : whyNotFull(stalled, witness.answer, this.#pages, this.options.cap);
      const figures = `${stalled.rows} rows are the source's last, and an earlier start then gave ${witness.answer.rows}`;
      // A second empty answer rules out a passing fault, which would hide all that follows a full page.
      if (!kind && empty) {
        const again = yield* this.#check(empty.from, 'rows after a full page');
        if (again.rows > 0) return yield* this.#askFrom(from);
      }
      this.verdicts.judge(stalled.id, emptyFrom, kind ? provenBy(['end_of_pages', kind], figures) : overfull(stalled));
    }
    if (empty?.hasMore) proof = truncated('the answer is empty, but the source says that it has more rows');
    if (empty) this.verdicts.judge(empty.id, Infinity, proof);
    return null;
  }

  /** Asks for an earlier start that has rows, since a source that has gone blank answers empty too. */
  *#findWitness(
    from: number,
    emptyFrom: number,
    stalled: OpenAnswer | null,
    before: OpenAnswer | null,
  ): Steps<{ answer: OpenAnswer; isContrary: boolean }> {
    const seen = before?.dated.map(({ unit }) => unit) ?? [];
    const known = [...new Set([...seen, ...this.#stored])].filter((unit) => unit < from).sort((a, b) => b - a);
    const starts = [known[0], known[known.length >> 1], known.at(-1), this.#farBefore(from)];
    const reason = 'time that is known to have a row';
    let blankFrom = emptyFrom;
    for (const start of new Set(starts.filter((unit) => unit !== undefined))) {
      let answer = yield* this.#check(Math.max(start, this.options.bounds.start), reason);
      if (answer.rows === 0) {
        blankFrom = Math.min(blankFrom, answer.from);
        continue;
      }
      const witness = answer;
      // Stored rows are given up only where answers with rows lead up to the end without them.
      const predictsRows = !stalled && this.#stored.some((unit) => unit >= blankFrom);
      for (let pages = 0; predictsRows && lastOf(answer) > answer.from && lastOf(answer) < blankFrom; pages++) {
        answer = yield* this.#check(lastOf(answer), reason);
        if (answer.rows === 0 || pages === MOST_WITNESSES) throw new Stop(BLANK_SOURCE);
      }
      return { answer: witness, isContrary: lastOf(answer) >= blankFrom || (!!stalled && lastOf(answer) > from) };
    }
    if (stalled || seen.length > 0 || this.#stored.length > 0) throw new Stop(BLANK_SOURCE);
    if (!this.options.hasLender) throw new Stop(NO_RECORDS);
    const answer = yield { from, target: this.#target, check: 'any row at all', isBorrowed: true };
    if (answer.failure || answer.rows === 0) throw new Stop(NO_RECORDS);
    return { answer, isContrary: false };
  }

  /** Asks for a start. If that fails, its time is a gap and a later start is tried. */
  *#askFrom(from: number): Steps<OpenAnswer> {
    let answer = yield* this.#ask(from);
    for (const days of DAYS_AFTER_FAILURE) {
      const { failure } = answer;
      const later = Math.max(from, this.#target.start) + days * this.options.day;
      if (!failure || failure.kind === 'blocked' || failure.details.halts || later >= this.#target.end) break;
      this.verdicts.judge(answer.id, later, findingOf(failure));
      answer = yield* this.#ask(later);
    }
    if (answer.failure) throw failedBy(answer);
    return answer;
  }

  *#ask(from: number): Steps<OpenAnswer> {
    const answer = yield { from, target: this.#target };
    this.verdicts.addAnswer(answer.id);
    return this.#inOrder(answer);
  }

  *#check(from: number, check: string): Steps<OpenAnswer> {
    const answer = yield { from, target: this.#target, check };
    if (answer.failure) throw failedBy(answer);
    return this.#inOrder(answer);
  }

  #inOrder(answer: OpenAnswer): OpenAnswer {
    const disorder = answer.failure ? null : disorderIn(answer, this.options.day);
    if (disorder) throw new Stop(disorder, true);
    return answer;
  }

  #farBefore(unit: number): number {
    const { bounds, day } = this.options;
    // A start before 1970 is a negative number in unix time, which few sources take.
    return Math.max(bounds.start, Math.min(unit, 0), unit - FAR_BACK_DAYS * day);
  }

  #notePage({ rows }: OpenAnswer): void {
    if (!this.#pages.includes(rows)) this.#pages.push(rows);
  }

  #stop({ why, voids }: Stop): void {
    this.stopped = why;
    const judgement = { outcome: why.outcome, evidence: why.reason };
    if (voids) this.verdicts.revoke(judgement);
    this.verdicts.judgeRest(judgement);
  }
}

function failedBy({ failure }: OpenAnswer): Stop {
  const isBlocked = failure?.kind === 'blocked';
  return new Stop({
    code: isBlocked ? 'source_blocked' : 'source_down',
    outcome: isBlocked ? 'blocked' : 'failed',
    reason: failure?.message ?? '',
  });
}
