import type { Entry } from '../../records/entry.js';
import { type Column, joinedValues, textAt } from './columns.js';
import type { Guess } from './findings.js';
import { snakeCase } from './names.js';

// A change to a volatile field is dropped, so a name alone never makes one: `index` may be a measurement.
const ROW_NUMBER_NAME = /^(?:row_?(?:num|number|no|index)?|(?:s|sr|sl)_?no|index|idx)$/;
const COUNTER_NAME = /^(?:rank|relevance(?:_score)?|views?(?:_count)?|(?:fetched|retrieved|generated|served)(?:_at)?)$/;
const MOSTLY = 0.9;

const hasRowNumberName = ({ name }: Column) => name === '#' || ROW_NUMBER_NAME.test(snakeCase(name));
const hasCounterName = ({ name }: Column) => name === '_score' || COUNTER_NAME.test(snakeCase(name));

/**
 * Whether a name suggests a row number or counter. Such a column is ignored when comparing records and choosing a key.
 */
export const hasVolatileName = (column: Column): boolean => hasRowNumberName(column) || hasCounterName(column);

const textsOf = (entries: readonly Entry[], { path }: Column) => entries.map((entry) => textAt(entry, path));
const isUnique = (texts: readonly string[]) => new Set(texts).size === texts.length;

/** Whether the values go 1, 2, 3 or 0, 1, 2. They may start again, as on a second page. */
function numbersRows(entries: readonly Entry[], column: Column): boolean {
  const numbers = textsOf(entries, column).map((text) => Number.parseFloat(text));
  const [start] = numbers;
  const follows = (number: number, at: number) => number === start || number - 1 === numbers[at - 1];
  return (start === 0 || start === 1) && numbers.every(follows) && (numbers.length === 1 || numbers[1] !== start);
}

/** The columns that differ between two answers to one request, such as the time of the answer or a signed link. */
export function changedOnRepeat(
  columns: readonly Column[],
  first: readonly Entry[],
  again: readonly Entry[],
): Column[] {
  if (first.length !== again.length) return [];
  const compared = columns.map((column) => {
    const [before, after] = [textsOf(first, column), textsOf(again, column)];
    return { column, before, share: before.filter((text, at) => text !== after[at]).length / before.length };
  });
  const kept = compared.filter(({ share }) => share === 0);
  const changed = compared.filter(({ column, before, share }) => {
    if (hasCounterName(column)) return share > 0;
    // Numbers that differ from record to record may be live measurements.
    return share >= MOSTLY && (new Set(before).size === 1 || before.some((text) => !/^[-+\d.,\s]*$/.test(text)));
  });
  const labels = kept.filter(({ column, before }) => !numbersRows(first, column) && new Set(before).size > 1);
  const rows = first.map((_, at) => JSON.stringify(labels.map(({ before }) => before[at])));
  const areSameRecords = first.length > 1 && isUnique(rows) && changed.length <= kept.length;
  return areSameRecords ? changed.map(({ column }) => column) : [];
}

/** The columns by which a record is recognised in another answer. */
export function identifyingColumns(columns: readonly Column[], entries: readonly Entry[]): Column[] {
  const named = columns.filter((column) => !hasVolatileName(column));
  const unnumbered = named.filter((column) => !numbersRows(entries, column));
  const hasOwnLabel = unnumbered.some((column) => {
    const texts = textsOf(entries, column);
    return texts.length > 1 && isUnique(texts) && texts.every((text) => /\p{L}/u.test(text));
  });
  return hasOwnLabel ? unnumbered : named.length > 0 ? named : [...columns];
}

/** Whether some record, recognised by the `others`, has two values of the column in two answers. */
function differsBetween(answers: readonly (readonly Entry[])[], column: Column, others: readonly Column[]): boolean {
  const known = new Map<string, string>();
  const spell = (entry: Entry) => joinedValues(entry, others);
  return answers.some((entries) => {
    if (!isUnique(entries.map(spell))) return false;
    return entries.some((entry) => {
      const [record, text] = [spell(entry), textAt(entry, column.path)];
      const before = known.get(record) ?? text;
      known.set(record, text);
      return before !== text;
    });
  });
}

/**
 * The paths of the columns that follow the request and not the record. `answers` are the records of each window asked,
 * from its first page on, and `changed` is what `changedOnRepeat` found.
 */
export function guessVolatile(
  columns: readonly Column[],
  answers: readonly (readonly Entry[])[],
  changed: readonly Column[],
): Guess<Set<string>> {
  const paths = new Set(changed.map(({ path }) => path));
  const filled = answers.filter((entries) => entries.length > 0);
  const isNumbering = (column: Column) =>
    filled.some(({ length }) => length > 2) && filled.every((entries) => numbersRows(entries, column));
  const suspects = columns.filter((column) => hasCounterName(column) || isNumbering(column));
  const others = columns.filter((column) => !suspects.includes(column) && !paths.has(column.path));
  for (const column of suspects)
    if (hasRowNumberName(column) || differsBetween(filled, column, others)) paths.add(column.path);
  const doubts = columns.flatMap((column) => {
    if (changed.some(({ path }) => path === column.path))
      return [
        `${column.name} differed between two answers to one request, so it is volatile: its changes are not kept.`,
      ];
    return hasCounterName(column) && !paths.has(column.path)
      ? [`Each change to ${column.name} is kept as an amendment. If it only counts or ranks, add \`volatile: true\`.`]
      : [];
  });
  return { value: paths, doubts: doubts.map((text) => ({ about: 'fields', text })) };
}
