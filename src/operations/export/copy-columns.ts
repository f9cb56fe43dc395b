// The columns of a copy that `export --into` keeps. Their types follow from the config alone, never from the rows.
import * as z from 'zod';
import { UsageError } from '../../core/errors.js';
import { hashOf } from '../../core/hash.js';
import type { TableColumn } from './table.js';

/** The most bytes in a name of Postgres. */
const LONGEST_NAME = 63;

const copyColumn = z.object({
  /** The name in a plain export. */
  field: z.string(),
  name: z.string(),
  type: z.enum(['text', 'number', 'integer', 'date', 'timestamp', 'boolean', 'json']),
  scale: z.int().optional(),
});
export type CopyColumn = z.infer<typeof copyColumn>;

/** What marks a table or a folder as a copy, and says of what. */
const copyMark = z.object({
  made_by: z.literal('backfill export --into'),
  dataset: z.string(),
  /** The options that chose its records, as on a command line. */
  selection: z.string(),
  columns: z.array(copyColumn),
});
type CopyMark = z.infer<typeof copyMark>;
export type CopySubject = Pick<CopyMark, 'dataset' | 'selection'>;

export const markOf = ({ dataset, selection }: CopySubject, columns: CopyColumn[]): string =>
  JSON.stringify({ made_by: 'backfill export --into', dataset, selection, columns } satisfies CopyMark);

function readMark(text: string): CopyMark | undefined {
  try {
    return copyMark.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The columns that an existing table or folder has been given. Refuses one that is no copy of the same records. */
export function markedColumns(text: string | null, wanted: CopySubject, place: string, noun: string): CopyColumn[] {
  const refuse = (reason: string, advice = `Name another ${noun}.`): never => {
    throw new UsageError(`--into: ${place} ${reason}, so it stays as it is. ${advice}`);
  };
  const { dataset, selection, columns } = readMark(text ?? '') ?? refuse('was not made by `backfill export --into`');
  if (dataset !== wanted.dataset) refuse(`is a copy of the dataset ${dataset}`);
  if (selection !== wanted.selection)
    refuse(`was made with ${selection || 'no --from, --to or --partition'}`, `Do the same, or name another ${noun}.`);
  return columns;
}

function shortened(name: string): string {
  if (Buffer.byteLength(name) <= LONGEST_NAME) return name;
  const start = [...name].slice(0, LONGEST_NAME);
  while (Buffer.byteLength(start.join('')) > LONGEST_NAME - 9) start.pop();
  return `${start.join('')}_${hashOf(name).slice(0, 8)}`;
}

/**
 * Known columns keep their names and places, also when no record has their field any more, and new ones come last.
 * A name that is reserved, or differs from another only in case, gets a trailing `_`.
 */
export function copyColumns(
  found: readonly TableColumn[],
  known: readonly CopyColumn[],
  reserved: readonly string[],
): CopyColumn[] {
  const columns = new Map(known.map((column) => [column.field, column]));
  const taken = new Set([...reserved, ...known.map(({ name }) => name.toLowerCase())]);
  const freeName = (field: string): string => {
    const name = shortened(field.replace(/[\0\p{Surrogate}]/gu, '\uFFFD'));
    if (name === '' || taken.has(name.toLowerCase())) return freeName(`${field}_`);
    taken.add(name.toLowerCase());
    return name;
  };
  const names = new Map(known.map(({ field, name }) => [field, name]));
  // Typed columns choose their names first.
  for (const { name } of found.toSorted((a, b) => Number(!a.type) - Number(!b.type)))
    if (!names.has(name)) names.set(name, freeName(name));
  for (const { name: field, type = 'text', scale } of found) {
    const isCount = field === '_record_id' || field === '_copies';
    columns.set(field, copyColumn.parse({ field, name: names.get(field), type: isCount ? 'integer' : type, scale }));
  }
  return [...columns.values()];
}
