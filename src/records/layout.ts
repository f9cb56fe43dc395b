import type { DatasetConfig, Field, SourceConfig } from '../config/dataset.js';
import { memoize } from '../core/memoize.js';
import { createFieldReader, type FieldReader } from './field-value.js';
import { type LineStarts, lineStartsOf } from './identity.js';

/** How one field of a record is read and hashed. */
export interface FieldSlot {
  readonly name: string;
  readonly starts: LineStarts;
  /** Its index among the record's values. */
  readonly place: number;
  readonly inKey: boolean;
  readonly volatile: boolean;
  readonly typed: Typed | undefined;
}

export interface Typed {
  readonly field: Field;
  /** Its index in the dataset's `fields`. */
  readonly index: number;
  readonly read: FieldReader;
}

const MOST_LAYOUTS = 1000;

export const typedFieldsOf = (dataset: DatasetConfig, { timezone, statesTimezone }: SourceConfig): Map<string, Typed> =>
  new Map(
    dataset.fields.flatMap((field, index) =>
      field.type
        ? [[field.name, { field, index, read: createFieldReader(dataset, field, timezone, statesTimezone) }] as const]
        : [],
    ),
  );

/**
 * Gives the slots for a record's field names, in hash order. The result is cached, since most records share their
 * names.
 */
export function createLayouts(
  dataset: DatasetConfig,
  typed: ReadonlyMap<string, Typed>,
): (names: readonly string[]) => FieldSlot[] {
  const volatile = new Set(dataset.fields.filter((field) => field.volatile).map(({ name }) => name));
  const layOut = (names: readonly string[]): FieldSlot[] =>
    names
      .map((name, place) => ({
        name,
        starts: lineStartsOf(name),
        place,
        inKey: dataset.key.includes(name),
        volatile: volatile.has(name),
        typed: typed.get(name),
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));

  const cached = memoize((names: string) => layOut(JSON.parse(names)), MOST_LAYOUTS);
  let lastNames: readonly string[] = [];
  let last: FieldSlot[] = [];
  return (names) => {
    if (names === lastNames) return last;
    if (names.length !== lastNames.length || names.some((name, place) => name !== lastNames[place]))
      last = cached(JSON.stringify(names));
    lastNames = names;
    return last;
  };
}
