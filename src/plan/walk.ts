import { type Answer, hasRows, missingCount } from '../judge/answer.js';
import { Docket } from '../judge/docket.js';
import { FEW_MISSING, type Terms } from '../judge/dossier.js';
import type { Profile } from '../judge/profile.js';
import { proofOf } from '../judge/verdict.js';
import { intersect, type Span, widthOf } from '../model/span.js';
import { Dismissals } from './dismissals.js';
import { type Fault, Faults } from './faults.js';
import { concludeCopies, concludeHalves, concludeInquiry, showsRowGone } from './inquiry.js';
import { isStored, type Order } from './order.js';
import { Planner, type Scope } from './planner.js';
import { blankSource, IGNORES_DATES, NO_RECORDS, type Stop } from './stop.js';

export interface WalkOptions extends Terms, Scope {
  readonly targets: readonly Span[];
  /** `window.split_by` is set. */
  readonly divisible: boolean;
}

/** `id` is the attempt's number in the ledger. */
export type Reply = { readonly id: number } & ({ readonly profile: Profile } | { readonly fault: Fault });

const MOST_EMPTY_KNOWN_UNITS = 3;

/**
 * Covers some time of one stream. It sends nothing and stores nothing: its driver takes orders from `next`, brings
 * replies to `report`, and is done when neither is left.
 */
export class Walk {
  readonly docket: Docket;
  readonly planner: Planner;
  /** Rows in stored answers, each counted once. */
  rowsSeen = 0;
  readonly #faults: Faults;
  readonly #dismissals: Dismissals;
  #emptyKnownUnits = 0;
  readonly #halves = new Map<Answer, (Answer | null)[]>();

  constructor(readonly options: WalkOptions) {
    this.docket = new Docket(options, options.targets);
    this.planner = new Planner(this.docket, options);
    this.#faults = new Faults(this.docket, this.planner);
    this.#dismissals = new Dismissals(this.docket, this.planner, options.divisible);
  }

  get stopped(): Stop | null {
    return this.planner.stopped;
  }

  next(): Order | null {
    while (!this.stopped) {
      const move = this.planner.nextMove();
      if (move === null || 'purpose' in move) return move;
      if ('giveUp' in move) this.#dismissals.giveUp(move.giveUp);
      else if ('newEra' in move) this.docket.dossier.startEra(move.newEra);
      else if ('unreachable' in move) this.planner.markUnreachable(move.unreachable);
      else {
        move.takeAsWhole.halves = { span: move.takeAsWhole.span, parts: [] };
        this.docket.dossier.whole.push(move.takeAsWhole);
      }
      this.#review();
    }
    return null;
  }

  /** `borrowed` marks the answer of another partition. */
  report(order: Order, reply: Reply, borrowed = false): void {
    const times = this.planner.arrived(order);
    const { docket } = this;
    const fault = 'fault' in reply ? reply.fault : this.#faults.ofProfile(reply.profile);
    let answer: Answer | null = null;
    if (fault) this.#faults.note(order, reply.id, fault);
    else if ('profile' in reply) {
      this.planner.answered(order.span);
      this.#faults.retryBlocked();
      const divided = order.purpose === 'divide';
      const added = docket.dossier.add({
        ...reply,
        ...times,
        span: order.span,
        expects: order.expects,
        borrowed,
        divided,
      });
      answer = added.answer;
      const covers = isStored(order) && !borrowed;
      if (covers) this.rowsSeen += added.fresh;
      if (covers && !divided) docket.pending.set(answer, []);
      if (hasRows(answer) && docket.dossier.edges.first && docket.dossier.edges.last) this.#emptyKnownUnits = 0;
    }
    this.#followUp(order, answer);
    this.#review();
    if (answer && order.purpose === 'reach') this.#noteHiddenRow(order, answer);
    docket.dossier.letGo((each) => docket.pending.has(each));
  }

  /** Nothing more can be asked, yet answers are pending: they are all empty, and no row is known to test the source with. */
  get lacksRows(): boolean {
    return !this.stopped && this.docket.pending.size > 0;
  }

  /** What never got its evidence becomes a gap. */
  finish(): void {
    const { docket } = this;
    if (this.lacksRows) this.planner.stopped = this.#emptyKnownUnits > 0 ? blankSource(docket.dossier) : NO_RECORDS;
    // All evidence assumes that the source answers what it is asked.
    const isVoid = this.stopped === IGNORES_DATES;
    if (isVoid) docket.reopenAll();
    for (const answer of isVoid ? [] : docket.pending.keys()) {
      const proof = proofOf(answer, docket);
      if (proof) docket.complete(answer, proof);
    }
    for (const answer of docket.pending.keys()) {
      const open = intersect([answer.span], docket.unresolved);
      if (open.length === 0 || !this.stopped) docket.dismiss(answer);
      else docket.close(answer, open, this.stopped.outcome, this.stopped.reason);
    }
  }

  #followUp(order: Order, answer: Answer | null): void {
    const { docket } = this;
    const { purpose, about } = order;
    if (answer && purpose === 'known_row') {
      if (showsRowGone(order, answer, docket)) {
        docket.dossier.forgetUnit(order.span.start, answer.askedAt);
        if (!hasRows(answer) && ++this.#emptyKnownUnits >= MOST_EMPTY_KNOWN_UNITS)
          this.planner.stopped ??= blankSource(docket.dossier);
        return;
      }
      answer.inquiry = 'confirmed';
    }
    if (answer && order.repeats && answer.rows < order.repeats.rows && missingCount(answer) >= FEW_MISSING)
      docket.dossier.startEra(answer);
    if (!about) return;
    if (purpose === 'halves') this.#gatherHalf(about, answer);
    else if (purpose === 'copies') concludeCopies(about, answer);
    else if (purpose === 'spot') docket.dossier.spotChecked = true;
    else if (purpose === 'wider') about.widened = true;
    else if (purpose === 'interior') docket.dossier.interiorChecked ||= answer?.missing.size === 0;
    else if (purpose === 'divide') this.#concludeDivision(about, answer);
    else if (docket.limits.doubts.includes(about)) concludeInquiry(about, order, answer, docket);
    else if (purpose === 'again' && answer && docket.pending.has(about)) {
      answer.tests = about.tests;
      answer.widened = about.widened;
      docket.dismiss(about);
    }
  }

  #gatherHalf(whole: Answer, half: Answer | null): void {
    const parts = [...(this.#halves.get(whole) ?? []), half];
    this.#halves.set(whole, parts);
    if (this.planner.isAsking(whole, 'halves')) return;
    this.#halves.delete(whole);
    if (!concludeHalves(whole, parts, this.docket) && whole.missing.size === 0 && this.docket.pending.has(whole))
      this.#dismissals.replace(whole);
  }

  #concludeDivision(cut: Answer, parts: Answer | null): void {
    if (!parts) return;
    const { docket } = this;
    const isShort = parts.saidShort !== null || parts.missing.size > 0 || parts.distinct < (cut.total ?? 0);
    if (isShort)
      docket.close(parts, [parts.span], 'truncated', parts.saidShort ?? 'the values of window.split_by leave rows out');
    else docket.complete(parts, { spans: [parts.span], size: 'split_by' });
    docket.dismiss(cut);
  }

  /** The cap cut a test of reach before its known row, so reach cannot be shown there. */
  #noteHiddenRow({ side, expects, span }: Order, test: Answer): void {
    const { docket } = this;
    if (!side || expects === undefined || !test.missing.has(expects) || !docket.limits.cap?.cuts.includes(test)) return;
    const isSurelyCap = new Set(docket.limits.cap.cuts.map((cut) => cut.span.start)).size > 1;
    if (isSurelyCap && docket.limits.spans.every(({ kind }) => kind !== side))
      docket.trusted = { side, width: widthOf(span), before: test.askedAt };
    this.planner.markUnreachable(side);
    this.#review();
  }

  #review(): void {
    const { docket, planner } = this;
    for (const answer of docket.review((each) => planner.isAsking(each, 'halves'))) this.#dismissals.dismiss(answer);
    planner.setbacks.keepCeilingsOver(docket.unresolved);
  }
}
