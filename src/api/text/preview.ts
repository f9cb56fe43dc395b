import { describeBounds } from '../../operations/report/gap-text.js';
import { counted, formatCount, streamLabel } from '../../operations/report/wording.js';
import type { PreviewResult } from '../../operations/results.js';
import { stringifyJson } from '../../records/write-json.js';
import { labelled, type TextStyle, warningLines } from './summary.js';
import { table } from './table.js';
import { oneLine } from './terminal.js';

const LONGEST_VALUE = 200;

const shortened = (text: string) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text);

export function previewText(preview: PreviewResult, zone: string, style: TextStyle): string {
  const { paint } = style;
  const { pages, stop, total, records, warnings, problem } = preview;
  const recordLines = records.flatMap((record, index) => [
    '',
    `  record ${index + 1}`,
    ...table(Object.entries(record).map(([name, value]) => [name, shortened(stringifyJson(value))])).map(
      (line) => `    ${line}`,
    ),
  ]);
  const notes = [
    ...warningLines(warnings, style),
    ...(problem === null ? [] : [labelled('problem', oneLine(problem), paint.bad)]),
  ];
  return [
    [paint.strong(oneLine(streamLabel(preview))), ...(preview.start ? [describeBounds(preview, zone)] : [])].join('  '),
    ...table(
      pages.map(({ url, rows }) => [counted(rows, 'row'), url]),
      [0],
    ).map((line, index) => labelled(`page ${index + 1}`, line)),
    labelled('stopped', oneLine(stop)),
    ...(total === null ? [] : [labelled('total', formatCount(total))]),
    ...recordLines,
    ...(notes.length > 0 ? ['', ...notes] : []),
  ].join('\n');
}
