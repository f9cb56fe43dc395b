import { backfill, phrase, spellPhrase } from '../../core/command-line.js';
import { counted, formatCount } from '../../operations/report/wording.js';
import type { Regrouped, RekeyResult } from '../../operations/results.js';
import { labelled, type TextStyle, warningLines } from './summary.js';
import { oneLine } from './terminal.js';

const change = ({ before, after }: RekeyResult['records']) => `${formatCount(before)} → ${formatCount(after)}`;

const regrouped = (label: string, { count, examples }: Regrouped) => [
  labelled(label, counted(count, 'key')),
  ...examples.map((example) => labelled('', oneLine(example))),
];

export function rekeyText(result: RekeyResult, style: TextStyle): string {
  const { dataset, dry_run: dryRun } = result;
  return [
    `${style.paint.strong(dataset)}  ${dryRun ? 'dry run' : 'rebuilt from its stored records'}`,
    labelled('records', change(result.records)),
    labelled('shared keys', change(result.shared_keys)),
    ...regrouped(dryRun ? 'would merge' : 'merged', result.merged),
    ...regrouped(dryRun ? 'would part' : 'parted', result.parted),
    ...warningLines(result.warnings, style),
    ...(dryRun ? [spellPhrase(phrase`Nothing was changed. Run ${backfill('rekey')} to do it.`, style.target)] : []),
  ].join('\n');
}
