// Makes the entries of a file or a parent into partition values and their lifetimes.
import type { PartitionList, SourceConfig } from '../../config/dataset.js';
import { distinctRows, type PartitionRow } from '../../config/partitions.js';
import { memoize } from '../../core/memoize.js';
import { readPeriod } from '../../core/period.js';
import type { Span } from '../../core/span.js';
import { isBlank, isFields, type Value } from '../../records/value.js';

/** One row of a list. Its cells are in the order of `fieldsOf`, and undefined where it lacks the field. */
export interface ListEntry {
  /** Where it is, for messages. */
  readonly place: string;
  readonly cells: readonly (Value | undefined)[];
}

export interface ListRows {
  readonly rows: PartitionRow[];
  /** Why entries give no value. They are left out. */
  readonly unusable: string[];
  /** Why entries give no lifetime. They count as having lived always, which costs requests and loses nothing. */
  readonly undated: string[];
}

/** The fields of the values, then those of `since` and `until`. */
export const fieldsOf = ({ columns, since, until }: PartitionList): string[] => [
  ...columns.map(({ field }) => field),
  ...[since, until].filter((field) => field !== undefined),
];

const NO_DATE = /^(?:null|none|n\/?a|nan|nat|-+)$/i;

function whyUnusable(cell: Value | undefined, { path }: SourceConfig): string | null {
  if (isBlank(cell)) return 'is empty';
  if (Array.isArray(cell) || isFields(cell)) return 'is a list or an object, and not one value';
  const text = String(cell);
  if (text.includes('\ufffd')) return 'is not UTF-8 text';
  // A URL or a file's path would resolve these, and so reach another place than the config names.
  const steps = path === undefined ? [text] : text.split(/[/\\]/);
  return steps.some((step) => step === '..' || step === '.') ? `is "${text}", which leads out of its path` : null;
}

export function rowsOf(
  entries: readonly ListEntry[],
  list: PartitionList,
  source: SourceConfig,
  now: number,
): ListRows {
  const { columns, since, until } = list;
  const [rows, unusable, undated]: [PartitionRow[], string[], string[]] = [[], [], []];
  const periodOf = memoize((text: string) => readPeriod(text, source.timezone, now));

  function lifetimeOf({ place, cells }: ListEntry): Span | undefined {
    const read = (field: string | undefined, cell: Value | undefined) => {
      const text = field === undefined || isBlank(cell) ? '' : String(cell).trim();
      if (!text || NO_DATE.test(text)) return null;
      const period = periodOf(text);
      if (!period)
        undated.push(
          `${place}: \`${field}\` is "${text}", which is no date, or one whose order of day and month is not certain`,
        );
      return period;
    };
    const [first, last] = [read(since, cells[columns.length]), read(until, cells.at(-1))];
    // The instant that `until` names is part of the life.
    const span = { start: first?.start ?? -Infinity, end: last ? Math.max(last.end, last.start + 1) : Infinity };
    if (span.start < span.end) return first || last ? span : undefined;
    undated.push(`${place}: \`${since}\` is after \`${until}\``);
    return undefined;
  }

  for (const entry of entries) {
    const problems = columns.flatMap(({ field }, index) => {
      const why = whyUnusable(entry.cells[index], source);
      return why ? [`${entry.place}: \`${field}\` ${why}`] : [];
    });
    unusable.push(...problems.slice(0, 1));
    if (problems.length > 0) continue;
    const named = columns.map(({ name }, index) => [name, entry.cells[index]] as const);
    const unquoted = named.filter(([, cell]) => typeof cell === 'number' || typeof cell === 'boolean');
    const lifetime = lifetimeOf(entry);
    rows.push({
      values: Object.fromEntries(named.map(([name, cell]) => [name, String(cell)])),
      ...(unquoted.length > 0 && { unquoted: Object.fromEntries(unquoted) as Record<string, number | boolean> }),
      ...(lifetime && { lifetime }),
    });
  }
  return { rows: distinctRows(rows), unusable, undated };
}
