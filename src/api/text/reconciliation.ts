import { dayOf } from '../../core/grid.js';
import { counted } from '../../operations/report/wording.js';
import type { ReconciledRecord, Reconciliation } from '../../operations/verify/reconcile-result.js';
import { excerpt } from '../../records/text.js';
import { table } from './table.js';
import { oneLine, type Paint } from './terminal.js';

const nameOf = ({ source, key }: ReconciledRecord) =>
  oneLine([source, ...Object.entries(key).map(([name, value]) => `${name}=${excerpt(value ?? 'null', 40)}`)].join(' '));

export function reconciliationLines(
  { dataset, records, withdrawn }: Reconciliation,
  zone: string,
  paint: Paint,
): string[] {
  const found = `${counted(records.length, 'record')} that only a later source has, where the first is final`;
  const rows = records.map(({ twin, ...record }) => [
    `  ${dayOf(Date.parse(record.time), zone)}`,
    nameOf(record),
    twin ? `likely twin: ${nameOf(twin)}` : 'no likely twin',
    twin ? oneLine(`differs in ${twin.differs_in.join(', ')}`) : '',
  ]);
  return [
    `${paint.strong(dataset)}  ${found}`,
    ...table(rows),
    ...(withdrawn > 0 ? [`Withdrew ${counted(withdrawn, 'record')}.`] : []),
  ];
}
