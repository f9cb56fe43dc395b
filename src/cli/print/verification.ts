import {
  type CommandLine,
  type Phrase,
  type SampleVerification,
  type SourceVerification,
  type TotalsVerification,
  text,
} from '../../index.js';
import type { CommandContext } from '../context.js';

interface VerificationView {
  /** The dataset's name. */
  readonly name: string;
  readonly repair: boolean | undefined;
  /** The arguments of this call that say what to compare. */
  readonly words: readonly string[];
  /** The checks, as text. */
  readonly lines: readonly string[];
}

interface Conclusion {
  readonly verdict: string;
  /** The command that repairs the differences. */
  readonly command: CommandLine;
  /** What to say where a repair has left differences. */
  readonly afterRepair: Phrase;
}

async function print(
  result: { readonly ok: boolean },
  conclusion: Conclusion,
  view: VerificationView,
  context: CommandContext,
) {
  const { ok } = result;
  const { verdict, command, afterRepair } = conclusion;
  const { paint } = context;
  const next = view.repair
    ? text.oneLine(context.spell(afterRepair))
    : text.repairLine(text.spellCommand(command, context.target));
  const heading = `${paint.strong(view.name)}  ${(ok ? paint.good : paint.bad)(verdict)}`;
  await context.printResult(result, () => [heading, ...view.lines, ...(ok ? [] : [next])].join('\n'));
  if (context.json && !ok) context.note(`${verdict}. ${next}`);
}

export function printVerification(
  result: SourceVerification | TotalsVerification,
  view: VerificationView,
  context: CommandContext,
): Promise<void> {
  const matching = result.checks.filter(({ ok }) => ok).length;
  const verdict = `${text.formatCount(matching)} of ${text.counted(result.checks.length, 'check')} passed`;
  const command = text.backfill('verify', ...view.words, '--repair');
  const afterRepair = text.phrase`They still differ after a refetch. Check the totals, and ${text.backfill('gaps', '--list')}; then try ${command} again.`;
  return print(result, { verdict, command, afterRepair }, view, context);
}

export function printSample(
  result: SampleVerification,
  view: VerificationView,
  context: CommandContext,
): Promise<void> {
  const { sample } = result;
  // The same seed draws the same days, so the command meets the differences that this one found.
  const draw = ['--sample', String(sample.asked), '--seed', String(sample.seed)];
  const command = text.backfill('verify', ...draw, ...view.words, '--repair');
  const afterRepair = text.phrase`Not all of it could be repaired. See the warnings and ${text.backfill('gaps', '--list')}; then try ${command} again.`;
  return print(result, { verdict: text.describeSample(sample), command, afterRepair }, view, context);
}
