import type { SampleVerification, SourceVerification, TotalsVerification } from '../../index.js';
import { text } from '../../index.js';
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

export async function printVerification(
  result: SourceVerification | TotalsVerification,
  { name, repair, words, lines }: VerificationView,
  context: CommandContext,
): Promise<void> {
  const { paint } = context;
  const matching = result.checks.filter(({ ok }) => ok).length;
  const verdict = `${text.formatCount(matching)} of ${text.counted(result.checks.length, 'check')} passed`;
  const command = text.backfill('verify', ...words, '--repair');
  const afterRepair = text.phrase`They still differ after a refetch. Check the totals, and ${text.backfill('gaps', '--list')}; then try ${command} again.`;
  const next = repair
    ? text.oneLine(context.spell(afterRepair))
    : text.repairLine(text.spellCommand(command, context.target));
  const advice = result.ok ? [] : [next];
  const heading = `${paint.strong(name)}  ${(result.ok ? paint.good : paint.bad)(verdict)}`;
  await context.printResult(result, () => [heading, ...lines, ...advice].join('\n'));
  if (context.json && !result.ok) context.note(`${verdict}. ${next}`);
}

export async function printSample(
  result: SampleVerification,
  { name, repair, words, lines }: VerificationView,
  context: CommandContext,
): Promise<void> {
  const { paint } = context;
  const { ok, sample } = result;
  const verdict = text.describeSample(sample);
  // The same seed draws the same days, so the command meets the differences that this one found.
  const draw = ['--sample', String(sample.asked), '--seed', String(sample.seed)];
  const command = text.backfill('verify', ...draw, ...words, '--repair');
  const afterRepair = text.phrase`Not all of it could be repaired. See the warnings and ${text.backfill('gaps', '--list')}; then try ${command} again.`;
  const next = repair
    ? text.oneLine(context.spell(afterRepair))
    : text.repairLine(text.spellCommand(command, context.target));
  const heading = `${paint.strong(name)}  ${(ok ? paint.good : paint.bad)(verdict)}`;
  await context.printResult(result, () => [heading, ...lines, ...(ok ? [] : [next])].join('\n'));
  if (context.json && !ok) context.note(`${verdict}. ${next}`);
}
