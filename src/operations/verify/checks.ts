import type { DatasetConfig } from '../../config/dataset.js';
import { didYouMean } from '../../config/problem.js';
import { backfill, type Phrase, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import { parsePeriod } from '../../core/period.js';
import type { Span } from '../../core/span.js';
import type { Line } from '../../core/user-table.js';
import { canonicalValue } from '../../records/field-value.js';
import { canonicalText } from '../../records/text.js';
import type { StoredField } from '../../store/queries/stored-dataset.js';
import { hasTime } from '../export/selection.js';
import { sumOf, totalRowKind } from './total-row.js';
import { columnsOf, fieldCalled, type Role } from './totals-columns.js';
import type { TotalsTable } from './totals-table.js';
import { dayOrderOf, withoutPadding, withYearFirst } from './written-day.js';
import { countReadings, decimalMarkOf, numberReadings } from './written-number.js';

export interface TotalsCheck {
  readonly line: number;
  /** Infinite at an end that is not limited. */
  readonly span: Span;
  /** Each field with its canonical value. */
  readonly filters: ReadonlyMap<string, string | null>;
  readonly sum: string | null;
  /** A canonical decimal. */
  readonly expected: string;
}

export interface CheckContext {
  readonly file: string;
  readonly dataset: DatasetConfig;
  /** Every field that a column may name. */
  readonly fields: readonly StoredField[];
  readonly now: number;
}

/** Normalises an untyped value for comparison. Booleans are lower-cased, because spreadsheets save `true` as `TRUE`. */
export const untypedText = (text: string): string =>
  canonicalText(text).replace(/^(true|false)$/i, (word) => word.toLowerCase());

export function checksOf(table: TotalsTable, { file, dataset, fields, now }: CheckContext): TotalsCheck[] {
  const names = fields.map(({ name }) => name);
  const columns = columnsOf(table, names, file);
  const { roles, filters } = columns;
  if (table.rows.length === 0) throw new UsageError(`${file} has no check. Add one a row, under its header.`);
  const typeOf = (field: string) => fields.find(({ name }) => name === field)?.type;
  const cellsUnder = (ofRoles: Role[], ofTypes: StoredField['type'][]) =>
    [
      ...ofRoles.flatMap((role) => roles.get(role) ?? []),
      ...[...filters].flatMap(([name, index]) => (ofTypes.includes(typeOf(name)) ? index : [])),
    ].flatMap((index) => table.rows.map(({ cells }) => cells[index] ?? ''));
  const dayOrder = dayOrderOf(cellsUnder(['from', 'to', 'period'], ['date', 'timestamp']));
  const mark = decimalMarkOf(cellsUnder(['expected'], ['number'])) ?? (table.separator === ',' ? '.' : null);

  function checkOf({ line, cells }: Line): TotalsCheck {
    const place = `${file}, line ${line}`;
    const refuse = (message: string | Phrase): never => {
      throw new UsageError([`${place}: `, message].flat());
    };
    const cell = (role: Role) => cells[roles.get(role) ?? -1] ?? '';
    const only = (readings: string[], text: string, kind: string): string => {
      if (readings.length > 1)
        refuse(
          `"${text}" could be ${readings.join(' or ')}. Write it with no thousands separator, or with more decimal places.`,
        );
      return readings[0] ?? refuse(`"${text}" is not ${kind}.`);
    };
    const number = (text: string) => only(numberReadings(text, mark), text, 'a number. Write it like 1234.5');
    const period = (role: Role) =>
      cell(role)
        ? parsePeriod(withYearFirst(withoutPadding(cell(role)), dayOrder), place, dataset.timezone, now)
        : null;

    function span(): Span {
      const [from, to, whole] = [period('from'), period('to'), period('period')];
      if (whole && (from || to)) refuse('it has both `period` and `from` or `to`. Keep one of them.');
      if ((from || to || whole) && !hasTime(dataset)) refuse(`${dataset.name} has no \`time\`. Leave the dates out.`);
      const { start, end } = whole ?? { start: from?.start ?? -Infinity, end: to?.end ?? Infinity };
      if (start < end) return { start, end };
      return refuse(
        whole
          ? `"${cell('period')}" is an instant. Name a day, a month or a year.`
          : `\`from\` ${cell('from')} is not before \`to\` ${cell('to')}. Swap them.`,
      );
    }

    function filterValue(name: string, text: string): string | null {
      const type = typeOf(name);
      if (!type) return untypedText(text);
      const configured = dataset.fields.find((field) => field.name === name && field.type === type);
      const read = (written: string) => canonicalValue(dataset, configured ?? { name, type, volatile: false }, written);
      const value = read(text);
      if (type === 'number' && value !== null) return number(text);
      const found = value === undefined ? read(withYearFirst(text, dayOrder)) : value;
      const example = type === 'boolean' ? 'true or false' : '2006-01-31';
      return found === undefined
        ? refuse(`"${text}" under \`${name}\` is not a ${type}. Write it like ${example}.`)
        : found;
    }

    function sumField(written: string): string {
      const name = fieldCalled(written, names);
      if (name === undefined)
        return refuse(`\`sum\` names \`${written}\`, which is no field.${didYouMean(written, names)}`);
      if (typeOf(name) === 'number') return name;
      return refuse(
        phrase`\`${name}\` is no number field. Give it that type under \`fields\`, and run ${backfill('rekey')}.`,
      );
    }

    const sum = cell('sum') ? sumField(cell('sum')) : null;
    const expected = cell('expected') || refuse('the expected total is empty. Fill it in, or remove the row.');
    return {
      line,
      span: span(),
      filters: new Map(
        [...filters].flatMap(([name, index]) =>
          cells[index] ? [[name, filterValue(name, cells[index])] as const] : [],
        ),
      ),
      sum,
      expected: sum
        ? number(expected)
        : only(
            countReadings(expected, mark),
            expected,
            'a number of records. Write it like 412, or name a field under `sum`',
          ),
    };
  }

  const last = table.rows.at(-1);
  const kind = last && table.rows.length > 1 ? totalRowKind(last, columns) : null;
  if (!last || !kind) return table.rows.map(checkOf);
  const checks = table.rows.slice(0, -1).map(checkOf);
  const written = last.cells[roles.get('expected') ?? -1] ?? '';
  const sum = sumOf(checks.map(({ expected }) => expected));
  if (!written || [...numberReadings(written, mark), ...countReadings(written, mark)].includes(sum)) return checks;
  if (kind === 'possible') return [...checks, checkOf(last)];
  throw new UsageError(
    `${file}, line ${last.line}: the total is "${written}", but the rows above it add up to ${sum}. ` +
      'Correct them, or empty the label to check that number against the whole dataset.',
  );
}
