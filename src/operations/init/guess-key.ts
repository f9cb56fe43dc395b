import { least, sort, sum } from 'd3-array';
import type { Entry } from '../../records/entry.js';
import { joinedValues, textAt } from './columns.js';
import { type Guess, sure, unsure } from './findings.js';
import type { TypedColumn } from './guess-types.js';
import { hasVolatileName } from './guess-volatile.js';
import { snakeCase } from './names.js';
import { NULL_WORD } from './time-fields.js';

/** The names of ids, the most reliable first. */
const ID_NAMES = [
  /^(?:id|uuid|guid|object_?id|identifier|doi)$/,
  /^(?:uid|ref|reference|key|slug|sku|number)$/,
  /(?:^|_)(?:id|uid|uuid|guid|identifier|ref|reference|number|key|accession|hash)$|_(?:no|nr)$|^[a-z]id$/,
  /(?:^|_)(?:url|link|href|permalink|uri)(?:_\d+)?$/,
  /(?:^|_)(?:code|symbol|ticker|isin|isbn|no|nr)$/,
];
/** The ids of something that a record only refers to. */
const FOREIGN = /user|author|owner|customer|seller|buyer|company|account|category|parent|agency|station|phone|image/;
const MOST_FIELDS = 6;

/** How likely the name is that of an id: 0 is the likeliest, and Infinity is none. */
function idRank({ name, type }: TypedColumn): number {
  const words = snakeCase(name);
  const rank = type === 'text' || type === 'number' ? ID_NAMES.findIndex((pattern) => pattern.test(words)) : -1;
  if (rank < 0) return Infinity;
  return FOREIGN.test(words) ? ID_NAMES.length : rank;
}

/**
 * Guesses the fields that identify a record. `answers` has the records of each window. A record may change between two
 * answers, so a key that repeats across them is a clash only where the times differ.
 */
export function guessKey(
  columns: readonly TypedColumn[],
  answers: readonly (readonly Entry[])[],
  time: TypedColumn | undefined,
): Guess<TypedColumn[]> {
  const steady = columns.filter((column) => !column.volatile && !hasVolatileName(column));
  const distinct = answers.map((entries) => [
    ...new Map(entries.map((each) => [joinedValues(each, steady), each])).values(),
  ]);
  const all = distinct.flat();
  const count = (entries: readonly Entry[], key: readonly TypedColumn[]) =>
    new Set(entries.map((entry) => joinedValues(entry, key))).size;
  const clashes = (key: readonly TypedColumn[]) =>
    sum(distinct, (entries) => entries.length - count(entries, key)) +
    (time ? count(all, [...key, time]) - count(all, key) : 0);

  const isFilled = ({ path }: TypedColumn) => all.every((entry) => !NULL_WORD.test(textAt(entry, path) || '-'));
  const filled = steady.filter((column) => column !== time && isFilled(column));
  const ids = sort(
    filled.filter((column) => idRank(column) < Infinity),
    idRank,
  );
  const id = ids.find((column) => clashes([column]) === 0);
  const size = count(all, steady);
  const among = `among ${size} records`;
  if (id && idRank(id) < 2) return sure([id]);
  // A ticker or somebody's id is unique in a short sample, and comes again on another day.
  if (id && (!time || idRank(id) < 4))
    return unsure([id], 'key', `${id.name} is unique ${among}. Check that it names one record for good.`);

  // Amounts come last: a corrected one would make a second record.
  const labels = filled.filter(({ type }) => type === 'text' || type === 'date');
  const key = time ? [time] : [];
  for (const choice of [ids, labels, steady.filter((column) => column !== time)]) {
    while ((clashes(key) > 0 || key.every((column) => column === time)) && key.length < MOST_FIELDS) {
      const unused = choice.filter((column) => !key.includes(column));
      const best = least(unused, (column) => clashes([...key, column]));
      const isAlone = key.length === 1 && key[0] === time && choice === ids;
      if (!best || (clashes([...key, best]) >= clashes(key) && !isAlone)) break;
      key.push(best);
    }
  }
  const verdict = clashes(key) === 0 ? `These fields tell the records apart, ${among}` : 'No few fields are unique';
  return unsure(
    key.length > 0 ? key : [...steady, ...columns].slice(0, 1),
    'key',
    `No id was found. ${verdict}. Rows that share a key are all kept; a change to a key field makes a new record.`,
  );
}
