import { valueAt } from '../../records/path.js';
import { type Fields, isBlank, isFields, setField, type Value } from '../../records/value.js';
import { noAnswer, type Quote } from './document.js';

/** What a config reads from an object of parallel lists. */
export interface WantedColumns {
  /** The paths of each mapped field, of which one must lead to a column if the field is required. */
  readonly fields: readonly { readonly paths: readonly string[]; readonly isRequired: boolean }[];
  /** The lists that `map` does not name are fields too. */
  readonly takesAll: boolean;
}

type Column = readonly [path: string, cells: Value[]];

/** Every list that names alone lead to. */
function listsIn(holder: Value, prefix = ''): Column[] {
  return Object.entries(isFields(holder) || Array.isArray(holder) ? holder : {}).flatMap(([name, value]): Column[] => {
    if (Array.isArray(value)) return [[prefix + name, value]];
    return listsIn(value, `${prefix}${name}.`);
  });
}

/** Turns parallel lists into rows, whose fields are named by the lists' paths. Undefined if there are no such lists. */
export function rowsOfColumns(holder: Value, wanted: WantedColumns, quote: Quote): Fields[] | undefined {
  if (isBlank(holder)) return holder === '' ? undefined : [];
  const paths = [...new Set(wanted.fields.flatMap((field) => field.paths))];
  const found = paths.map((path) => [path, valueAt(holder, path) ?? null] as const);
  const mapped = found.filter((column): column is Column => Array.isArray(column[1]));
  const others = listsIn(holder).filter(
    ([name]) => !paths.some((path) => path === name || path.startsWith(`${name}.`) || path.startsWith(`${name}[`)),
  );
  // Where a transform makes all the mapped fields, no path names a column.
  const isUnnamed = mapped.length === 0 && !wanted.fields.some(({ isRequired }) => isRequired);
  const columns = wanted.takesAll || isUnnamed ? [...mapped, ...others] : mapped;
  const [first] = columns;
  if (!first) return undefined;

  const { length } = first[1];
  const uneven = columns.find(([, cells]) => cells.length !== length);
  if (uneven) {
    const fix = mapped.includes(uneven) ? '' : '. If that is no column, name the columns in `map`';
    throw noAnswer(
      `the columns differ in length: \`${quote(first[0])}\` has ${length} values and \`${quote(uneven[0])}\` has ${uneven[1].length}${fix}`,
    );
  }
  if (length === 0) return [];
  const [single] = found.find(([, value]) => value !== null && !Array.isArray(value)) ?? [];
  if (single)
    throw noAnswer(`\`${single}\` is no list, so it is no column. For one value for all rows, map \`../${single}\``);
  const lacking = wanted.fields.find(
    (field) => field.isRequired && !mapped.some(([path]) => field.paths.includes(path)),
  );
  if (lacking) {
    const fix = 'Correct the path, or give its field `optional: true`';
    throw noAnswer(`the answer has ${length} rows but no column \`${lacking.paths.join('` or `')}\`. ${fix}`);
  }

  // Unmapped columns are stored too, so that `rekey` can map them later.
  const stored = [...mapped, ...others.filter(([, cells]) => cells.length === length)];
  return Array.from({ length }, (_, index) => {
    const row: Fields = {};
    for (const [path, cells] of stored) setField(row, path, cells[index] ?? null);
    return row;
  });
}
