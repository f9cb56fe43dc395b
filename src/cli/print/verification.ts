import type { DatasetConfig } from '../../config/dataset.js';
import { describeSpan } from '../../core/period.js';
import { counted, formatCount, streamLabel } from '../../operations/report/wording.js';
import type { TotalsVerification } from '../../operations/verify/result.js';
import type { SourceVerification } from '../../sync/results.js';
import { EXIT, type ExitCode } from '../command.js';
import type { Context } from '../context.js';
import { quote } from '../repeat-call.js';
import { labelled, repairLine, summaryText } from './summary.js';
import { table } from './table.js';
import { createPaint, oneLine } from './text.js';

export interface VerificationView {
  readonly dataset: DatasetConfig;
  readonly repaired: boolean;
  /** The arguments of this call that say what to compare. */
  readonly words: readonly string[];
}

interface Compared {
  readonly expected: number | string | null;
  readonly actual: number | string;
  readonly ok: boolean;
}

const spellNumber = (value: number | string) => (typeof value === 'number' ? formatCount(value) : value);

function comparisonCells({ expected, actual, ok }: Compared): string[] {
  const stored = `stored ${spellNumber(actual)}`;
  if (expected === null) return ['no total', stored, ''];
  return [`expected ${spellNumber(expected)}`, stored, ok ? 'ok' : 'differs'];
}

async function conclude(
  result: { readonly ok: boolean; readonly checks: readonly Compared[] },
  lines: readonly string[],
  { dataset, repaired, words }: VerificationView,
  context: Context,
): Promise<ExitCode> {
  const { paint } = context;
  const matching = result.checks.filter(({ ok }) => ok).length;
  const verdict = `${formatCount(matching)} of ${counted(result.checks.length, 'check')} passed`;
  const command = ['backfill verify', ...words.map(quote), '--repair'].join(' ');
  const afterRepair = `They still differ after a refetch. Check the totals, and \`backfill gaps --list\`; then try \`${command}\` again.`;
  const advice = result.ok ? [] : repaired ? [oneLine(context.spell(afterRepair))] : [repairLine(command, context)];
  if (context.json) {
    await context.printJson(result);
    if (!result.ok) context.note([`${verdict}.`, ...advice].join(' '));
  } else {
    const heading = `${paint.strong(dataset.name)}  ${(result.ok ? paint.good : paint.bad)(verdict)}`;
    await context.print([heading, ...lines, ...advice].join('\n'));
  }
  return result.ok ? EXIT.done : EXIT.incomplete;
}

function describeLimits({ start, end }: TotalsVerification['checks'][number], zone: string): string {
  const [from, to] = [start, end].map((instant) => (instant === null ? null : Date.parse(instant)));
  if (from != null && to != null) return describeSpan({ start: from, end: to }, zone);
  if (from != null) return `from ${describeSpan({ start: from, end: from + 1 }, zone).split(' → ')[0]}`;
  return to == null
    ? 'all time'
    : `up to ${describeSpan({ start: to - 1, end: to }, zone)
        .split(' → ')
        .at(-1)}`;
}

export async function printTotalsVerification(result: TotalsVerification, view: VerificationView, context: Context) {
  const zone = view.dataset.timezone;
  if (result.refetched)
    context.note(
      summaryText(result.refetched, { zone, elapsed: performance.now() }, { ...context, paint: createPaint(false) }),
    );
  const rows = result.checks.map((check) => {
    const filters = Object.entries(check.filters).map(([name, value]) => `${name}=${value ?? 'null'}`);
    const subject = [...(check.sum ? [`sum of ${check.sum}`] : []), ...filters].join(', ');
    return [`  line ${check.line}`, describeLimits(check, zone), subject, ...comparisonCells(check)];
  });
  const code = await conclude(result, table(rows), view, context);
  return result.refetched?.complete === false ? EXIT.incomplete : code;
}

export function printSourceVerification(result: SourceVerification, view: VerificationView, context: Context) {
  const rows = result.checks
    .filter(({ ok, note }) => !ok || note)
    .map((check) => [`  ${check.period ?? 'all'}`, streamLabel(check), ...comparisonCells(check), check.note ?? '']);
  const warnings = result.warnings.map(({ code, message }) =>
    labelled('warning', oneLine(`${code}: ${context.spell(message)}`), context.paint.warn),
  );
  return conclude(result, [...table(rows), ...warnings], view, context);
}
