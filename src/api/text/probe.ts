import { counted, formatCount } from '../../operations/report/wording.js';
import type { ProbeResult } from '../../sync/results.js';
import { table } from './table.js';
import { oneLine } from './terminal.js';

const asDuration = (days: number) => (days >= 1 ? `${Math.floor(days)}d` : `${Math.floor(days * 86_400)}s`);

function sourceLines({ name, tried, row_cap, byte_cap, max_span_days, problem }: ProbeResult['sources'][number]) {
  const rows = tried.map(({ days, rows, note }) => [
    formatCount(Number(days.toFixed(2))),
    rows === null ? 'failed' : formatCount(rows),
    note,
  ]);
  const limits = [
    row_cap !== null && `Answers are cut at ${counted(row_cap, 'row')}.`,
    byte_cap !== null && `Answers are cut at about ${counted(byte_cap, 'byte')}.`,
    max_span_days !== null && `At most ${counted(max_span_days, 'day')} are answered at once.`,
  ].filter((line) => line !== false);
  const settings = [
    row_cap !== null && `    row_cap: ${row_cap}`,
    max_span_days !== null && `    max: ${asDuration(max_span_days)}`,
  ].filter((line) => line !== false);
  const lines = [
    ...(rows.length > 0 ? table([['days', 'rows'], ...rows], [0, 1]) : []),
    ...limits,
    ...(problem === null ? [] : [`Could not tell: ${oneLine(problem)}`]),
    ...(problem === null && limits.length === 0 ? ['No limit showed in this range.'] : []),
    ...(settings.length > 0
      ? ["Runs will remember this. To state it in the source's config:", '  window:', ...settings]
      : []),
  ];
  return [oneLine(name), ...lines.map((line) => `  ${line}`)];
}

export const probeText = ({ sources, requests }: ProbeResult): string =>
  [...sources.flatMap(sourceLines), `${counted(requests, 'request')}; no record was stored.`].join('\n');
