import { counted, describeDays, formatCount } from '../../operations/report/wording.js';
import type { LagResult } from '../../sync/results.js';
import { table } from './table.js';
import { oneLine } from './terminal.js';

const LONGEST_BAR = 40;

function sourceLines(source: LagResult['sources'][number]): string[] {
  const { name, samples, histogram, p50_days, p90_days, p99_days, max_days, lookback_days } = source;
  const lookback = `  lookback: ${counted(lookback_days, 'day')}`;
  if (samples === 0) return [`${oneLine(name)}  no late record seen so far`, lookback];
  const most = Math.max(...histogram.map(({ records }) => records));
  const rows = histogram.map((bin) => [
    describeDays(bin),
    formatCount(bin.records),
    '■'.repeat(Math.ceil((bin.records / most) * LONGEST_BAR)),
  ]);
  return [
    `${oneLine(name)}  ${counted(samples, 'record')} measured`,
    `  days late: p50 ${p50_days}, p90 ${p90_days}, p99 ${p99_days}, max ${max_days}`,
    ...table([['days', 'records'], ...rows], [0, 1]).map((line) => `  ${line}`),
    lookback,
  ];
}

export function lagText({ sources, lookback_days }: LagResult): string {
  const unmeasured = sources.every(({ samples }) => samples === 0);
  return [
    ...sources.flatMap(sourceLines),
    `Updates ask again for the last ${counted(lookback_days, 'day')}.`,
    ...(unmeasured ? ['Lateness shows over repeated updates, or at once where the config has `published`.'] : []),
  ].join('\n');
}
