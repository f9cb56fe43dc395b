import type { SourceVerification, TotalsVerification } from '../../index.js';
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
