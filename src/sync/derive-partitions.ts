// Partitions from data. They are read anew for each command, so every command and worker sees the list as it is.
import type { DatasetConfig, IncompleteParent, PartitionList, SourceConfig } from '../config/dataset.js';
import { combine, countCombinations, MOST_PARTITIONS, type PartitionRow, TOO_MANY } from '../config/partitions.js';
import type { Clock } from '../core/clock.js';
import { UsageError } from '../core/errors.js';
import type { Warning } from '../core/events.js';
import type { Db } from '../store/db/database.js';
import { distinctFieldValues } from '../store/queries/field-values.js';
import type { DatasetContext } from './context.js';
import { readListFile } from './partitions/list-file.js';
import { fieldsOf, rowsOf } from './partitions/list-rows.js';
import { rangeEverAsked } from './run-plan.js';
import { streamsOf } from './stream.js';
import { reviewLedger } from './summarize.js';

/** Where the datasets that give partitions their values are found. */
export interface Parents {
  /** Null where the database has not been created. */
  readonly db: Db | null;
  readonly clock: Clock;
  /** A context for reading the dataset of this name. */
  parent(name: string): Promise<DatasetContext>;
  /** The datasets whose run in this call failed or ended incomplete. */
  readonly failed: ReadonlySet<string>;
}

interface ReadList {
  readonly rows: readonly PartitionRow[];
  readonly warnings: readonly Warning[];
  readonly incomplete?: IncompleteParent | undefined;
}

/** A value may have several lifetimes, so a parent may have more distinct rows than values. */
const MOST_PARENT_ROWS = 5 * MOST_PARTITIONS;

/** One warning for all the problems of a kind. */
function warningOf(code: string, origin: string, problems: readonly string[], effect: string): Warning[] {
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
  return problems.slice(0, 1).map((first) => ({ code, message: `${origin}, ${first}${more}. ${effect}` }));
}

const unusableWarning = (origin: string, unusable: readonly string[]) =>
  warningOf('partition_skipped', origin, unusable, 'That gives no partition');

async function fromFile(list: PartitionList, file: string, source: SourceConfig, now: number): Promise<ReadList> {
  const { rows, unusable, undated } = rowsOf(await readListFile(list, file, source.folder), list, source, now);
  const wrong = unusable.find((problem) => !problem.endsWith('is empty'));
  if (wrong) throw new UsageError(`${file}, ${wrong}. Correct it, and save the file as UTF-8.`);
  if (undated[0]) throw new UsageError(`${file}, ${undated[0]}. Write dates like 2006-01-31.`);
  if (rows.length === 0) throw new UsageError(`${file} has no values for the partitions of "${source.name}". Add one.`);
  return { rows, warnings: unusableWarning(file, unusable) };
}

/** Undefined for a parent that has all that it was asked for. */
async function incompleteness(parent: DatasetContext, hasFailed: boolean): Promise<IncompleteParent | undefined> {
  const { dataset, store, clock } = parent;
  const range = rangeEverAsked(await store.runs());
  if (!range) return { name: dataset.name, wasRun: false };
  const review = { streams: dataset.sources.flatMap(streamsOf), range, now: clock.now(), run: null, questions: [] };
  const isIncomplete = hasFailed || (await reviewLedger(parent, review)).repair.length > 0;
  return isIncomplete ? { name: dataset.name, wasRun: true } : undefined;
}

async function fromDataset(list: PartitionList, name: string, source: SourceConfig, from: Parents): Promise<ReadList> {
  const parent = await from.parent(name);
  const fields = fieldsOf(list);
  const found = from.db ? await distinctFieldValues(from.db, parent.dataset, fields, MOST_PARENT_ROWS + 1) : [];
  if (found.length > MOST_PARENT_ROWS) throw new UsageError(`${name} gives "${source.name}" ${TOO_MANY}.`);
  const isDeclared = (field: string) => parent.dataset.fields.some((each) => each.name === field);
  const absent = fields.filter(
    (field, index) => found.length > 0 && !isDeclared(field) && found.every((cells) => cells[index] === undefined),
  );
  // No value need have ended yet, so a missing `until` stops nothing.
  const needed = absent.find((field) => field !== list.until);
  if (needed) {
    throw new UsageError(
      `The partitions of "${source.name}" need \`${needed}\`, which no record of ${name} has. Name one of its fields, such as ${parent.dataset.fields.map((field) => field.name).join(', ')}.`,
    );
  }
  const entries = found.map((cells) => ({ place: cells[0] ? `record ${String(cells[0])}` : 'a record', cells }));
  const { rows, unusable, undated } = rowsOf(entries, list, source, from.clock.now());
  const incomplete = await incompleteness(parent, from.failed.has(name));
  const unended = absent.map((field) => `no record has \`${field}\`, and it is not under \`fields\``);
  const warnings = [
    ...unusableWarning(name, unusable),
    ...warningOf(
      'partition_lifetime',
      name,
      [...undated, ...unended],
      'That does not limit the time that is asked for',
    ),
  ];
  if (rows.length === 0 && !incomplete)
    warnings.push({ code: 'no_partitions', message: `${source.name}: ${name} has no values, so nothing is asked for` });
  return { rows, warnings, incomplete };
}

/** The config with the partitions that its files and parents give at present. */
export async function derivePartitions(dataset: DatasetConfig, from: Parents): Promise<DatasetConfig> {
  if (!dataset.sources.some(({ partitionsFrom }) => partitionsFrom)) return dataset;
  const sources: SourceConfig[] = [];
  for (const source of dataset.sources) {
    if (!source.partitionsFrom) {
      sources.push(source);
      continue;
    }
    const read: ReadList[] = [];
    for (const list of source.partitionsFrom.data) {
      if (list.file !== undefined) read.push(await fromFile(list, list.file, source, from.clock.now()));
      if (list.dataset !== undefined) read.push(await fromDataset(list, list.dataset, source, from));
    }
    const lists = [...source.partitionsFrom.written, ...read.map(({ rows }) => rows)];
    if (countCombinations(lists) > MOST_PARTITIONS)
      throw new UsageError(`The partitions of "${source.name}" are ${TOO_MANY}.`);
    sources.push({
      ...source,
      partitions: combine(lists, dataset.redact),
      partitionWarnings: read
        .flatMap(({ warnings }) => warnings)
        .map((warning) => ({ ...warning, message: dataset.redact(warning.message) })),
      incompleteParents: read.flatMap(({ incomplete }) => incomplete ?? []),
    });
  }
  return { ...dataset, sources };
}
