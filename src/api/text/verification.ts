import type { Warning } from '../../core/events.js';
import { describeSpan } from '../../core/period.js';
import type { SampledDay } from '../../history/audit-sample.js';
import { counted, formatCount, streamLabel } from '../../operations/report/wording.js';
import type { TotalsVerification } from '../../operations/verify/result.js';
import type { SampleVerification } from '../../operations/verify/sample-result.js';
import type { CountDifference, SourceVerification } from '../../sync/results.js';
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
  const endsOf = (start: number, end: number) => describeSpan({ start, end }, zone).split(' → ');
  if (from != null && to != null) return describeSpan({ start: from, end: to }, zone);
  if (from != null) return `from ${endsOf(from, from + 1)[0]}`;
  return to == null ? 'all time' : `up to ${endsOf(to - 1, to).at(-1)}`;
}

const MOST_LINES = 20;

const spanText = ({ start, end }: SampledDay, zone: string) =>
  describeSpan({ start: Date.parse(start), end: Date.parse(end) }, zone);

const firstLines = (lines: readonly string[], indent: string) =>
  lines.length > MOST_LINES
    ? [...lines.slice(0, MOST_LINES), `${indent}and ${formatCount(lines.length - MOST_LINES)} more, which --json lists`]
    : lines;

const differenceLines = (differences: readonly CountDifference[], zone: string) =>
  firstLines(
    table(
      differences.map((each) => [
        `    ${spanText(each, zone)}`,
        streamLabel(each),
        `the source counts ${formatCount(each.expected)}`,
        `stored ${formatCount(each.actual)}`,
      ]),
    ),
    '    ',
  );

const warningLines = (warnings: readonly Warning[], paint: Paint) =>
  warnings.map(({ code, message }) => labelled('warning', oneLine(`${code}: ${message}`), paint.warn));

export function totalsCheckLines(result: TotalsVerification, zone: string): string[] {
  const rows = result.checks.map((check) => {
    const filters = Object.entries(check.filters).map(([name, value]) => `${name}=${value ?? 'null'}`);
    const subject = [...(check.sum ? [`sum of ${check.sum}`] : []), ...filters].join(', ');
    return [`  line ${check.line}`, describeLimits(check, zone), subject, ...comparisonCells(check), check.note ?? ''];
  });
  return table(rows).flatMap((line, index) => {
    const differences = result.checks[index]?.differences;
    if (!differences) return line;
    const agreement = "    the source's own counts agree with the stored rows there";
    return [line, ...(differences.length > 0 ? differenceLines(differences, zone) : [agreement])];
  });
}

export function sourceCheckLines(result: SourceVerification, paint: Paint, zone: string): string[] {
  const shown = result.checks.filter(({ ok, note }) => !ok || note);
  const rows = shown.map((check) => [
    `  ${check.period ?? 'all'}`,
    streamLabel(check),
    ...comparisonCells(check),
    check.note ?? '',
  ]);
  return [
    ...table(rows).flatMap((line, index) => [line, ...differenceLines(shown[index]?.differences ?? [], zone)]),
    ...warningLines(result.warnings, paint),
  ];
}

export function sampleLines({ sample, warnings }: SampleVerification, paint: Paint, zone: string): string[] {
  const row = (day: SampledDay, outcome: string) => [`  ${spanText(day, zone)}`, streamLabel(day), outcome];
  const rows = [
    ...sample.differing.map((day) => row(day, 'differs')),
    ...sample.failed.map((day) => row(day, `could not be asked: ${day.reason}`)),
    ...sample.repaired.map((day) => row(day, 'repaired')),
  ];
  const { drawn_from, unit, seed, arriving_rows, kept_rows } = sample;
  return [
    `  drawn from ${counted(drawn_from, `covered ${unit}`)} with --seed ${seed}`,
    ...(arriving_rows > 0
      ? [`  not counted: ${counted(arriving_rows, 'new record')} in time that is still arriving`]
      : []),
    ...(kept_rows > 0
      ? [`  not counted: ${counted(kept_rows, 'record')} that the source lacks and the dataset keeps`]
      : []),
    ...firstLines(table(rows), '  '),
    ...warningLines(warnings, paint),
  ];
}
