import type { StoredStream } from './streams.js';

/** A row's canonical values by field name. Each text starts with one character that marks its type. */
export type CanonicalFields = ReadonlyMap<string, string>;

/** The current rows that share one key, and the streams that they came from. */
export interface Collision {
  readonly rows: readonly CanonicalFields[];
  readonly streams: readonly StoredStream[];
}

/** The names of the fields in which the rows do not all agree. */
export function differingFields(rows: readonly CanonicalFields[]): string[] {
  const names = new Set(rows.flatMap((row) => [...row.keys()]));
  return [...names].filter((name) => rows.some((row) => row.get(name) !== rows[0]?.get(name)));
}

/** Sums up the keys that several rows share. */
export class CollisionTally {
  keys = 0;
  /** A row of the first such key. */
  example: CanonicalFields | undefined;
  /** For each field, under how many keys the rows differ in it. */
  readonly keysByField = new Map<string, number>();
  /** The labels of the partitions that the rows came from. */
  readonly partitions = new Set<string>();
  /** The partition parameters in which rows of one key differ. */
  readonly parameters = new Set<string>();

  add({ rows, streams }: Collision): void {
    this.keys++;
    this.example ??= rows[0];
    for (const name of differingFields(rows)) this.keysByField.set(name, (this.keysByField.get(name) ?? 0) + 1);
    for (const { partition } of streams) if (partition !== null) this.partitions.add(partition);
    const values = streams.map((stream) => new Map(Object.entries(stream.values)));
    for (const name of differingFields(values)) this.parameters.add(name);
  }
}
