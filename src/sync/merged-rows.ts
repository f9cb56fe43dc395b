import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Warning } from '../core/events.js';
import { keptRowsOf, type Row } from '../core/row.js';
import { differingFields } from '../history/collisions.js';
import { quoteValue } from '../records/misfits.js';
import { entryOfRaw } from '../records/row-maker.js';
import { isFields, type Value } from '../records/value.js';
import { textOf } from '../records/write-json.js';
import type { RowSink } from '../source/read-answer.js';

const MOST_COMPARED = 100;
const MOST_NAMED = 8;
/** A huge answer is compared in stretches of this many characters, which bounds the memory. */
const MOST_KEPT = 8 * 2 ** 20;

function leavesOf(value: Value, path: string): [string, string][] {
  if (!isFields(value)) return value === null ? [] : [[path, textOf(value)]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, path ? `${path}.${name}` : name));
}

/** Finds the rows of one answer that `map` makes equal, although the source tells them apart. */
export class MergedRows implements RowSink {
  readonly #raws = new Map<string, string>();
  #characters = 0;
  #pairs: (readonly string[])[] = [];

  constructor(
    private readonly dataset: DatasetConfig,
    private readonly source: SourceConfig,
  ) {}

  append(served: readonly Row[]): void {
    if (this.#characters > MOST_KEPT) this.#forget();
    for (const { rowHash, raw } of keptRowsOf(served)) {
      this.#characters += raw.length + rowHash.length;
      const first = this.#raws.get(rowHash);
      if (first === undefined) this.#raws.set(rowHash, raw);
      else if (first !== raw && this.#pairs.length < MOST_COMPARED) this.#pairs.push([first, raw]);
    }
  }

  #forget(): void {
    this.#raws.clear();
    this.#characters = 0;
  }

  restart(): void {
    this.#forget();
    this.#pairs = [];
  }

  warnings(): Warning[] {
    const { name, map = {} } = this.source;
    const volatile = this.dataset.fields.filter((field) => field.volatile).map((field) => field.name);
    const known = new Set<unknown>([...Object.values(map).flat(), ...volatile]);
    const fieldsOf = (raw: string) => new Map(leavesOf(entryOfRaw(raw).fields(), ''));
    const differing = new Set(this.#pairs.flatMap((pair) => differingFields(pair.map(fieldsOf))));
    const names = [...differing].filter((path) => !known.has(path)).map((path) => quoteValue(this.dataset, path));
    if (names.length === 0) return [];
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    const message =
      `${name}: some rows differ only outside \`map\`, in ${names.slice(0, MOST_NAMED).join(', ')}${more}. ` +
      'They are stored as one record, and `_copies` counts those of one page. To keep them apart, add such a field to `map`.';
    return [{ code: 'merged_rows', subject: name, message }];
  }
}
