import { type Summary, text } from '../../index.js';
import { EXIT, type ExitCode } from '../command.js';
import type { CommandContext } from '../context.js';

/** Prints how a run ended, and gives its exit code. */
export async function printSummary(
  summary: Summary,
  view: text.SummaryView,
  context: CommandContext,
): Promise<ExitCode> {
  await context.printResult(summary, () => text.summaryText(summary, view, context));
  if (context.json && !summary.complete) {
    const steps = text.repairLines(summary, view.zone, context).map((line) => line.trim());
    context.note(['incomplete.', ...steps].join(' '));
  }
  return summary.complete ? EXIT.done : EXIT.incomplete;
}

/** A summary without colours, for stderr. */
export const plainSummary = (summary: Summary, view: text.SummaryView, { target }: CommandContext): string =>
  text.summaryText(summary, view, { paint: text.createPaint(false), target });
