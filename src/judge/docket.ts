import type { Finding, Outcome, Verdict } from '../model/ledger.js';
import { contains, intersect, type Span, subtract, union } from '../model/span.js';
import { type Answer, isRound, LEAST_CAP, type Proof } from './answer.js';
import { Dossier, type Terms } from './dossier.js';
import { diagnose, firstOfLowerCap, type Limits, NO_LIMITS } from './limits.js';
import { type Case, mayBeCut, promiseOf, proofOf, sizeEvidence } from './verdict.js';
import { describeProof, describeShortfall } from './wording.js';

export type Alarm = 'round_count' | 'wider_returned_fewer';

/** More cuts than this add nothing to a diagnosis. */
const MOST_CUTS_KEPT = 12;

/** Which time is settled, which answers await their evidence, and the verdicts that the ledger has yet to hear. */
export class Docket implements Case {
  readonly dossier: Dossier;
  readonly targets: readonly Span[];
  unresolved: readonly Span[];
  /** Each with the unresolved time that it will cover once its evidence is in. */
  readonly pending = new Map<Answer, readonly Span[]>();
  /** The first answer that raised each alarm. */
  readonly alarms = new Map<Alarm, Answer>();
  limits: Limits = NO_LIMITS;
  unreachable = { forward: false, backward: false };
  trusted: Case['trusted'] = null;
  #verdicts: Verdict[] = [];
  readonly #said = new WeakMap<Answer, readonly Finding[]>();

  constructor(terms: Terms, targets: readonly Span[]) {
    this.dossier = new Dossier(terms);
    this.targets = union(targets);
    this.unresolved = this.targets;
  }

  takeVerdicts(): Verdict[] {
    return this.#verdicts.splice(0);
  }

  /** Judges every answer by what is known now. Gives those that turned out to cover nothing. `isHeld` ones wait. */
  review(isHeld: (answer: Answer) => boolean): Answer[] {
    this.#diagnose();
    for (const answer of this.dossier.answers)
      if (answer.proof && this.#isUndone(answer, answer.proof)) this.#reopen(answer, answer.proof);
    for (const answer of [...this.pending.keys()].sort((a, b) => a.arrivedAt - b.arrivedAt)) {
      if (isHeld(answer) || this.limits.doubts.includes(answer)) {
        this.pending.set(answer, [answer.span]);
        continue;
      }
      const promised = intersect(promiseOf(answer, this), this.unresolved);
      const proof = promised.length > 0 ? proofOf(answer, this) : null;
      if (proof && subtract(promised, proof.spans).length === 0) this.complete(answer, proof);
      else this.pending.set(answer, promised);
    }
    for (const [answer, promised] of this.pending) this.pending.set(answer, intersect(promised, this.unresolved));
    return [...this.pending].filter(([, promised]) => promised.length === 0).map(([answer]) => answer);
  }

  reopenAll(): void {
    for (const answer of this.dossier.answers) if (answer.proof) this.#reopen(answer, answer.proof);
  }

  isWanted(span: Span): boolean {
    return intersect([span], this.unresolved).length > 0;
  }

  complete(answer: Answer, proof: Proof): void {
    answer.proof = proof;
    this.close(answer, proof.spans, 'complete', describeProof(answer, proof, this));
  }

  /** Other windows take its place. */
  dismiss(answer: Answer): void {
    const isShort = answer.missing.size > 0 || mayBeCut(answer, this);
    const isReplaced = isShort || this.isWanted(answer.span);
    const reason = isShort
      ? describeShortfall(answer)
      : isReplaced
        ? 'asked again for lack of evidence'
        : 'agrees with the answers that cover it';
    this.pending.delete(answer);
    this.#say(answer, [answer.span], isReplaced ? 'split' : 'check', reason);
  }

  /** The last word of this walk on those spans. */
  close(answer: Answer, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    this.pending.delete(answer);
    this.unresolved = subtract(this.unresolved, spans);
    this.#say(answer, spans, outcome, evidence);
  }

  /** For a request that gave no answer. Unless it is `split`, the spans are not asked for again. */
  closeFailure(id: number, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    if (outcome !== 'split') this.unresolved = subtract(this.unresolved, spans);
    this.#verdicts.push({ answer: id, findings: spans.map((span) => ({ span, outcome, evidence })) });
  }

  #diagnose(): void {
    const { dossier } = this;
    for (;;) {
      this.limits = diagnose(dossier);
      const unexplained = this.limits.unexplained.at(-1);
      const changed = unexplained ?? firstOfLowerCap(this.limits.cap, dossier);
      if (!changed) break;
      if (changed.rows >= LEAST_CAP) dossier.cutCounts.add(changed.rows);
      if (unexplained) unexplained.inquiry = 'explained';
      dossier.startEra(changed);
    }
    const { cap, holes, tooWide } = this.limits;
    dossier.holes ||= holes;
    for (const cut of cap?.cuts ?? []) {
      dossier.totalsAreCapped ||= cut.total === cut.distinct && !cut.saidShort;
      if (isRound(cut.rows)) this.#raise('round_count', cut);
    }
    for (const answer of tooWide) this.#raise('wider_returned_fewer', answer);
    const surplus =
      cap && cap.cuts.length > MOST_CUTS_KEPT ? cap.cuts.slice(3).find((cut) => !this.pending.has(cut)) : undefined;
    if (surplus) dossier.shorts = dossier.shorts.filter((short) => short !== surplus);
  }

  /** A cap that shows late takes away what a slim margin or a total seemed to prove. */
  #isUndone(answer: Answer, proof: Proof): boolean {
    for (const unit of answer.missing.keys()) if (proof.spans.some((span) => contains(span, unit))) return true;
    if (intersect(proof.spans, answer.silences).length > 0) return true;
    if (proof.size === 'interior') return this.dossier.holes;
    return this.limits.cap !== null && answer.arrivedAt >= this.dossier.eraStart && !sizeEvidence(answer, this);
  }

  #reopen(answer: Answer, proof: Proof): void {
    answer.proof = null;
    this.pending.set(answer, []);
    const otherwiseProved = this.dossier.answers.flatMap((other) => other.proof?.spans ?? []);
    this.unresolved = union([...this.unresolved, ...subtract(intersect(proof.spans, this.targets), otherwiseProved)]);
    this.#say(answer, [answer.span], 'pending', 'reopened by a later answer');
  }

  #raise(alarm: Alarm, answer: Answer): void {
    if (this.alarms.has(alarm)) return;
    this.alarms.set(alarm, answer);
    const outcome = this.pending.has(answer) ? 'pending' : 'check';
    this.#record(
      answer,
      this.#said.get(answer) ?? [{ span: answer.span, outcome, evidence: describeShortfall(answer) }],
    );
  }

  #say(answer: Answer, spans: readonly Span[], outcome: Outcome, evidence: string): void {
    this.#record(
      answer,
      spans.map((span) => ({ span, outcome, evidence })),
    );
  }

  #record(answer: Answer, findings: readonly Finding[]): void {
    this.#said.set(answer, findings);
    const alarms = [...this.alarms]
      .flatMap(([alarm, raisedBy]) => (raisedBy === answer ? [` (${alarm})`] : []))
      .join('');
    this.#verdicts.push({
      answer: answer.id,
      findings: findings.map((finding) => ({ ...finding, evidence: finding.evidence + alarms })),
    });
  }
}
