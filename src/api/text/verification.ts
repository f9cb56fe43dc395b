import { describeSpan } from '../../core/period.js';
import { formatCount, streamLabel } from '../../operations/report/wording.js';
import type { TotalsVerification } from '../../operations/verify/result.js';
import type { SourceVerification } from '../../sync/results.js';
import { labelled } from './summary.js';
import { table } from './table.js';
import { oneLine, type Paint } from './terminal.js';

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

export function totalsCheckLines(result: TotalsVerification, zone: string): string[] {
  const rows = result.checks.map((check) => {
    const filters = Object.entries(check.filters).map(([name, value]) => `${name}=${value ?? 'null'}`);
    const subject = [...(check.sum ? [`sum of ${check.sum}`] : []), ...filters].join(', ');
    return [`  line ${check.line}`, describeLimits(check, zone), subject, ...comparisonCells(check), check.note ?? ''];
  });
  return table(rows);
}

export function sourceCheckLines(result: SourceVerification, paint: Paint): string[] {
  const rows = result.checks
    .filter(({ ok, note }) => !ok || note)
    .map((check) => [`  ${check.period ?? 'all'}`, streamLabel(check), ...comparisonCells(check), check.note ?? '']);
  const warnings = result.warnings.map(({ code, message }) =>
    labelled('warning', oneLine(`${code}: ${message}`), paint.warn),
  );
  return [...table(rows), ...warnings];
}
