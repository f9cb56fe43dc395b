import type { Finding, Judgement, Verdict } from '../../core/ledger.js';
import { intersection, type Span } from '../../core/span.js';

const SPLIT: Judgement = { outcome: 'split', evidence: 'another answer took its place' };

/** The verdicts of a scan with an open end. Each target is judged from its start onward, and all times count grid units. */
export class OpenVerdicts {
  /** The unit up to which the targets have a verdict. */
  position = -Infinity;

  readonly #findings = new Map<number, Finding[]>();
  readonly #changed = new Set<number>();
  /** The stored answers of the present target, the oldest first. */
  #answers: number[] = [];
  #target: Span = { start: 0, end: 0 };

  beginTarget(target: Span): void {
    [this.#target, this.position, this.#answers] = [target, target.start, []];
  }

  /** Leaves no answer of the target pending. */
  endTarget(): void {
    const { start } = this.#target;
    for (const id of this.#answers) if (!this.#findings.has(id)) this.#add(id, { start, end: start + 1 }, SPLIT);
  }

  addAnswer(id: number): void {
    this.#answers.push(id);
  }

  /** Gives a stored answer a verdict on the time from the position up to `end`, and moves on. */
  judge(id: number, end: number, judgement: Judgement): void {
    if (end <= this.position || !this.#answers.includes(id)) return;
    this.#add(id, { start: this.position, end }, judgement);
    this.position = Math.min(end, this.#target.end);
  }

  /** Gives the latest answer a verdict on the rest of the target. */
  judgeRest(judgement: Judgement): void {
    this.judge(this.#answers.at(-1) as number, Infinity, judgement);
  }

  /** Takes back all that was called complete, in every target. */
  revoke(judgement: Judgement): void {
    for (const [id, findings] of this.#findings) {
      this.#findings.set(
        id,
        findings.map((finding) => (finding.outcome === 'complete' ? { span: finding.span, ...judgement } : finding)),
      );
      this.#changed.add(id);
    }
  }

  /** The verdicts that have changed since the last call. */
  take(): Verdict[] {
    const answers = [...this.#changed];
    this.#changed.clear();
    return answers.map((answer) => ({ answer, findings: this.#findings.get(answer) ?? [] }));
  }

  #add(id: number, time: Span, judgement: Judgement): void {
    const span = intersection(time, this.#target);
    if (!span) return;
    this.#findings.set(id, [...(this.#findings.get(id) ?? []), { ...judgement, span }]);
    this.#changed.add(id);
  }
}
