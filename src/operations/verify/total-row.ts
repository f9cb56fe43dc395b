// The row that a spreadsheet puts under a table, with the sum of the rows above it.
import Big from 'big.js';
import type { Line } from '../../core/user-table.js';
import type { TotalsColumns } from './totals-columns.js';
import { looseName } from './totals-table.js';

const LABEL = /^(?:(?:grand|overall)?totals?|sum|totale|totaal|summe|gesamt(?:summe)?)\s?:?$/;

/**
 * `certain` if the row has a label such as "Total" where no check can have one, and nothing else that a check needs.
 * `possible` if the label is under a field, which may have that value, or under a column of remarks.
 */
export function totalRowKind({ cells }: Line, { roles, filters }: TotalsColumns): 'certain' | 'possible' | null {
  const label = cells.findIndex((cell) => LABEL.test(looseName(cell)));
  const dates = [roles.get('from'), roles.get('to'), roles.get('period')].flatMap((index) => index ?? []);
  const limitsMore = [...dates, ...filters.values()].some((index) => index !== label && cells[index]);
  // A label under `note` or `sum` marks a real check of the whole dataset.
  if (label < 0 || limitsMore || label === roles.get('note') || label === roles.get('sum')) return null;
  return dates.includes(label) ? 'certain' : 'possible';
}

export const sumOf = (numbers: readonly string[]): string =>
  numbers.reduce((sum, number) => sum.plus(number), Big(0)).toFixed();
