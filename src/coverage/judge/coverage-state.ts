import type { Finding, Outcome, Verdict } from '../../core/ledger.js';
import { contains, intersect, type Span, subtract, union } from '../../core/span.js';
import { isRound, type ObservedAnswer, type Proof } from './answer.js';
import { isSuspectEmpty } from './empty-answers.js';
import { type InferredLimits, inferLimits, NO_LIMITS } from './limits.js';
import type { KnownLimits } from './new-answer.js';
import { Observations } from './observations.js';
import { expectedCoverageOf, type JudgeFacts, mayBeCut, proofOf, type Side, sizeEvidence } from './verdict.js';
import { describeProof, describeShortfall } from './wording.js';

export type LimitSign = 'round_count' | 'wider_returned_fewer';

/** How many cut answers are kept. More would add nothing to what is inferred about the cap. */
const MOST_CUTS_KEPT = 12;

/**
 * The judge of one scan: which time is resolved, which answers await their evidence, and which verdicts are not yet in
 * the ledger. Others hold it as `Readonly`, so it changes through its methods only.
 */
export class CoverageState implements JudgeFacts {
  readonly observations: Readonly<Observations>;
  readonly targets: readonly Span[];
  unresolved: readonly Span[];
  /** Answers that still lack evidence, each with the unresolved time that it will cover once it is proven. */
  readonly #pending = new Map<ObservedAnswer, readonly Span[]>();
  readonly pending: ReadonlyMap<ObservedAnswer, readonly Span[]> = this.#pending;
  /** For each sign of a limit, the first answer that showed it. */
  readonly #limitSigns = new Map<LimitSign, ObservedAnswer>();
  readonly limitSigns: ReadonlyMap<LimitSign, ObservedAnswer> = this.#limitSigns;
  limits: InferredLimits = NO_LIMITS;
  unreachable: JudgeFacts['unreachable'] = { forward: false, backward: false };
  trusted: JudgeFacts['trusted'] = null;
  #verdicts: Verdict[] = [];
  readonly #said = new WeakMap<ObservedAnswer, readonly Finding[]>();

  constructor(known: KnownLimits, targets: readonly Span[]) {
    this.observations = new Observations(known);
    this.targets = union(targets);
    this.unresolved = this.targets;
  }

  takeVerdicts(): Verdict[] {
    return this.#verdicts.splice(0);
  }

  /**
   * Judges every answer by what is known now, and gives those that turn out to cover nothing. Answers for which
   * `isHeld` is true stay pending.
   */
  review(isHeld: (answer: ObservedAnswer) => boolean): ObservedAnswer[] {
    this.#inferLimits();
    for (const answer of this.observations.answers)
      if (answer.proof && this.#isUndone(answer, answer.proof)) this.#reopen(answer, answer.proof);
    for (const answer of [...this.pending.keys()].sort((a, b) => a.arrivedAt - b.arrivedAt)) {
      if (isHeld(answer) || this.limits.doubtful.includes(answer)) {
        this.#pending.set(answer, [answer.span]);
        continue;
      }
      const expected = intersect(expectedCoverageOf(answer, this), this.unresolved);
      const proof = expected.length > 0 ? proofOf(answer, this) : null;
      if (proof && subtract(expected, proof.spans).length === 0) this.complete(answer, proof);
      else this.#pending.set(answer, expected);
    }
    for (const [answer, expected] of this.pending) this.#pending.set(answer, intersect(expected, this.unresolved));
    return [...this.pending].filter(([, expected]) => expected.length === 0).map(([answer]) => answer);
  }

  /** The answer's rows are stored, and it waits for its evidence. */
  addPending(answer: ObservedAnswer): void {
    this.#pending.set(answer, []);
  }

  /** Time that had been given up is to be asked for after all. */
  reopenSpans(spans: readonly Span[]): void {
    this.unresolved = union([...this.unresolved, ...spans]);
  }

  /** For now, no request can show that the source reaches further on this side. */
  markUnreachable(side: Side): void {
    this.unreachable = { ...this.unreachable, [side]: true };
  }

  clearUnreachable(): void {
    this.unreachable = { forward: false, backward: false };
  }

  trustEmptyAnswers(trusted: JudgeFacts['trusted']): void {
    this.trusted = trusted;
  }

  reopenAll(): void {
    for (const answer of this.observations.answers) if (answer.proof) this.#reopen(answer, answer.proof);
  }

  isWanted(span: Span): boolean {
    return intersect([span], this.unresolved).length > 0;
  }

  complete(answer: ObservedAnswer, proof: Proof): void {
    this.observations.setProof(answer, proof);
    const finding = describeProof(answer, proof, this);
    this.#resolve(answer, proof.spans);
    this.#record(
      answer,
      proof.spans.map((span) => ({ span, ...finding })),
    );
  }

  /** Gives up on an answer as coverage. Other windows cover its time, or will. */
  dismiss(answer: ObservedAnswer): void {
    const isShort = answer.missing.size > 0 || mayBeCut(answer, this);
    const isReplaced = isShort || this.isWanted(answer.span);
    const reason = isShort
      ? describeShortfall(answer)
      : isReplaced
        ? 'asked again for lack of evidence'
        : 'agrees with the answers that cover it';
    this.#pending.delete(answer);
    this.#say(answer, [answer.span], isReplaced ? 'split' : 'check', reason);
  }

  /** Gives the final verdict of this scan on those spans. */
  close(answer: ObservedAnswer, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    this.#resolve(answer, spans);
    this.#say(answer, spans, outcome, evidence);
  }

  /** Gives the verdict on a request that failed. Unless the outcome is `split`, the spans are not asked for again. */
  closeFailure(id: number, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    if (outcome !== 'split') this.unresolved = subtract(this.unresolved, spans);
    this.#verdicts.push({ answer: id, findings: spans.map((span) => ({ span, outcome, evidence })) });
  }

  #resolve(answer: ObservedAnswer, spans: readonly Span[]): void {
    this.#pending.delete(answer);
    this.unresolved = subtract(this.unresolved, spans);
  }

  #inferLimits(): void {
    const { observations } = this;
    for (;;) {
      this.limits = inferLimits(observations);
      const unexplained = this.limits.unexplained.at(-1);
      if (!unexplained) break;
      observations.noteTighterLimits(unexplained);
    }
    const { cap, tooWide } = this.limits;
    observations.noteLimits(this.limits);
    for (const cut of cap?.cuts ?? []) if (isRound(cut.rows)) this.#raise('round_count', cut);
    for (const answer of tooWide) this.#raise('wider_returned_fewer', answer);
    const surplus =
      cap && cap.cuts.length > MOST_CUTS_KEPT ? cap.cuts.slice(3).find((cut) => !this.pending.has(cut)) : undefined;
    if (surplus) observations.forgetShort(surplus);
  }

  /**
   * Whether later answers have refuted a proof. A cap that shows late voids what a slim margin or a total seemed to
   * prove.
   */
  #isUndone(answer: ObservedAnswer, proof: Proof): boolean {
    for (const unit of answer.missing.keys()) if (proof.spans.some((span) => contains(span, unit))) return true;
    if (isSuspectEmpty(answer, this.observations)) return true;
    if (proof.size === 'total' && answer.missing.size > 0 && !sizeEvidence(answer, this)) return true;
    if (proof.size === 'interior') return this.observations.holes;
    return this.limits.cap !== null && answer.arrivedAt >= this.observations.periodStart && !sizeEvidence(answer, this);
  }

  #reopen(answer: ObservedAnswer, proof: Proof): void {
    this.observations.setProof(answer, null);
    this.#pending.set(answer, []);
    const otherwiseProved = this.observations.answers.flatMap((other) => other.proof?.spans ?? []);
    this.reopenSpans(subtract(intersect(proof.spans, this.targets), otherwiseProved));
    this.#say(answer, [answer.span], 'pending', 'reopened by a later answer');
  }

  #raise(sign: LimitSign, answer: ObservedAnswer): void {
    if (this.limitSigns.has(sign)) return;
    this.#limitSigns.set(sign, answer);
    const outcome = this.pending.has(answer) ? 'pending' : 'check';
    this.#record(
      answer,
      this.#said.get(answer) ?? [{ span: answer.span, outcome, evidence: describeShortfall(answer) }],
    );
  }

  #say(answer: ObservedAnswer, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    this.#record(
      answer,
      spans.map((span) => ({ span, outcome, evidence })),
    );
  }

  #record(answer: ObservedAnswer, findings: readonly Finding[]): void {
    this.#said.set(answer, findings);
    const limitSigns = [...this.limitSigns]
      .flatMap(([sign, raisedBy]) => (raisedBy === answer ? [` (${sign})`] : []))
      .join('');
    this.#verdicts.push({
      answer: answer.id,
      findings: findings.map((finding) => ({ ...finding, evidence: finding.evidence + limitSigns })),
    });
  }
}
