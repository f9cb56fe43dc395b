import { didYouMean } from '../../config/problem.js';
import { UsageError } from '../../core/errors.js';
import { EXPECTED_NAMES, looseName, type TotalsTable } from './totals-table.js';

const ROLES = ['from', 'to', 'period', 'sum', 'note'] as const;
/** Columns in which people say where a number is from, or remark on it. They are ignored, unless a field has the name. */
const REMARKS =
  /^(?:(?:data)?sources?(?:url|link|name|page)?|remarks?|comments?|(?:foot)?notes?|description|explanation|ref(?:erences?)?|citation|url|link|(?:checked|counted|verified|retrieved|accessed)(?:by|on|at)?)$/;
export type Role = (typeof ROLES)[number] | 'expected';

/** Where each column is in a row. */
export interface TotalsColumns {
  readonly roles: ReadonlyMap<Role, number>;
  readonly filters: ReadonlyMap<string, number>;
}

/** The name as it is written, or else the only one that differs from it in case or spacing alone. */
export function fieldCalled(written: string, names: readonly string[]): string | undefined {
  if (names.includes(written)) return written;
  const alike = names.filter((name) => looseName(name) === looseName(written));
  return alike.length === 1 ? alike[0] : undefined;
}

function rolesOf({ header }: TotalsTable): (Role | undefined)[] {
  const names = header.cells.map(looseName);
  const expected = EXPECTED_NAMES.find((name) => names.includes(name));
  return names.map((name) => (name === expected ? 'expected' : ROLES.find((role) => role === name)));
}

/** A field that has the name of one of the file's own columns is written with a trailing `_`. */
const fieldOfHeader = (written: string, names: readonly string[]) =>
  fieldCalled(written, names) ?? fieldCalled(written.replace(/_$/, ''), names);

export const hasUnknownColumn = (table: TotalsTable, fieldNames: readonly string[]): boolean =>
  rolesOf(table).some((role, index) => {
    const written = table.header.cells[index];
    return !role && written && fieldOfHeader(written, fieldNames) === undefined;
  });

export function columnsOf(table: TotalsTable, fieldNames: readonly string[], file: string): TotalsColumns {
  const { header, rows, separator } = table;
  const refuse = (line: number, message: string): never => {
    throw new UsageError(`${file}, line ${line}: ${message}`);
  };
  const roles = new Map<Role, number>();
  const filters = new Map<string, number>();
  rolesOf(table).forEach((role, index) => {
    const written = header.cells[index];
    if (role === 'note') roles.set(role, index);
    if (!written || role === 'note') return;
    if (!role && REMARKS.test(looseName(written)) && fieldOfHeader(written, fieldNames) === undefined) return;
    const name =
      role ??
      fieldOfHeader(written, fieldNames) ??
      refuse(
        header.line,
        `the column \`${written}\` is no field of the dataset.${didYouMean(written, [...fieldNames, ...ROLES]) || ' Name it `note` to have it ignored.'}`,
      );
    if (role ? roles.has(role) : filters.has(name)) refuse(header.line, `\`${written}\` is there twice. Remove one.`);
    if (role) roles.set(role, index);
    else filters.set(name, index);
  });
  for (const { line, cells } of rows) {
    const stray = cells.find((cell, index) => cell && !header.cells[index]);
    if (stray === undefined) continue;
    refuse(
      line,
      `"${stray}" is in a column with no name. Name the column, or put quotes around a value that has "${separator}" in it.`,
    );
  }
  return { roles, filters };
}
