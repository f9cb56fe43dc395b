import pg from 'pg';
import { UsageError } from '../../core/errors.js';
import type { Database } from '../../store/db/database.js';
import { runUserQuery } from '../../store/queries/user-query.js';
import type { ResultBatch } from '../results.js';
import { onOneLine } from './json-members.js';
import type { TableColumn } from './table.js';

const { builtins } = pg.types;
const TEXT_LIST = 1009;
const TSTZRANGE = 3910;
const TSTZMULTIRANGE = 4534;

type ToJson = (text: string) => string;

const asText: ToJson = (text) => JSON.stringify(text);
/** NaN and Infinity are no JSON numbers. */
const asNumber: ToJson = (text) => (/^-?\d/.test(text) ? text : asText(text));

const TIME = /(\d{4,})-(\d\d)-(\d\d) ([\d:]{8})(\.\d+)?([+-][\d:]+)( BC)?/g;

/** Spells each instant in a value as Postgres does in UTC. The fraction stays text, since a Date has no microseconds. */
const inUtc = (text: string): string =>
  text.replace(TIME, (whole, year, month, day, time: string, fraction = '', offset: string, era) => {
    const seconds = (clock: string) =>
      clock.split(':').reduce((sum, part, at) => sum + Number(part) * 60 ** (2 - at), 0);
    const date = new Date(0);
    date.setUTCFullYear(era ? 1 - year : Number(year), month - 1, Number(day));
    date.setUTCSeconds(seconds(time) - (offset.startsWith('-') ? -1 : 1) * seconds(offset.slice(1)));
    const utcYear = date.getUTCFullYear();
    if (Number.isNaN(utcYear)) return whole;
    const rest = date.toISOString().slice(-20, -5).replace('T', ' ');
    return `${String(utcYear > 0 ? utcYear : 1 - utcYear).padStart(4, '0')}${rest}${fraction}+00${utcYear > 0 ? '' : ' BC'}`;
  });

const asTime: ToJson = (text) =>
  asText(
    inUtc(text).replace(
      /^(\d{4}-\d\d-\d\d) ([\d:]{8})\.?(\d*)(\+00)?$/,
      (_, day: string, time: string, fraction: string, utc?: string) =>
        `${day}T${time}.${fraction.padEnd(3, '0')}${utc ? 'Z' : ''}`,
    ),
  );
const asTimeRange: ToJson = (text) => asText(inUtc(text));

const parseList: (text: string) => unknown[] = pg.types.getTypeParser(TEXT_LIST as number);

function listOf(toJson: ToJson): ToJson {
  const spell = (item: unknown): string =>
    Array.isArray(item) ? `[${item.map(spell)}]` : typeof item === 'string' ? toJson(item) : 'null';
  return (text) => spell(parseList(text));
}

/** Each type with the type of a list of it. Any other is given as Postgres spells it. */
const TYPES: [type: number, list: number, toJson: ToJson][] = [
  [builtins.BOOL, 1000, (text) => String(text === 't')],
  [builtins.INT2, 1005, asNumber],
  [builtins.INT4, 1007, asNumber],
  [builtins.INT8, 1016, asNumber],
  [builtins.FLOAT4, 1021, asNumber],
  [builtins.FLOAT8, 1022, asNumber],
  [builtins.NUMERIC, 1231, asNumber],
  [builtins.JSON, 199, onOneLine],
  [builtins.JSONB, 3807, onOneLine],
  [builtins.TIMESTAMP, 1115, asTime],
  [builtins.TIMESTAMPTZ, 1185, asTime],
  [TSTZRANGE, 3911, asTimeRange],
  [TSTZMULTIRANGE, 6153, asTimeRange],
  [builtins.DATE, 1182, asText],
  [builtins.TEXT, TEXT_LIST, asText],
  [builtins.VARCHAR, 1015, asText],
];
const TO_JSON = new Map(
  TYPES.flatMap(([type, list, toJson]) => [[type, toJson] as const, [list, listOf(toJson)] as const]),
);

/** The types that a file keeps. A column of any other is typed by its values. */
const FILE_TYPES = new Map<number, TableColumn['type']>([
  [builtins.BOOL, 'boolean'],
  [builtins.INT2, 'number'],
  [builtins.INT4, 'number'],
  [builtins.INT8, 'number'],
  [builtins.NUMERIC, 'number'],
  [builtins.FLOAT4, 'double'],
  [builtins.FLOAT8, 'double'],
  [builtins.JSON, 'json'],
  [builtins.JSONB, 'json'],
  [builtins.DATE, 'date'],
  [builtins.TIMESTAMP, 'local_timestamp'],
  [builtins.TIMESTAMPTZ, 'timestamp'],
]);

export interface TypedBatch extends Pick<ResultBatch, 'rows'> {
  readonly columns: readonly TableColumn[];
}

/** Numbers repeated column names, because a JSON object would keep only the last of them. */
function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  return names.map((name, index) => {
    if (names.indexOf(name) === index) return name;
    let copy = 2;
    while (taken.has(`${name}_${copy}`)) copy++;
    taken.add(`${name}_${copy}`);
    return `${name}_${copy}`;
  });
}

/** The result of one read-only statement, in at least one batch. It cuts days in `timezone`, and gives instants in UTC. */
export async function* queryTyped(database: Database, query: string, timezone = 'UTC'): AsyncGenerator<TypedBatch> {
  if (/^[\s;]*$/.test(query)) throw new UsageError('The query is empty. Try "select * from windows".');
  for await (const { columns, rows } of runUserQuery(database, query, timezone)) {
    const spellers = columns.map(({ type }) => TO_JSON.get(type) ?? asText);
    const names = distinctNames(columns.map(({ name }) => name));
    yield {
      columns: names.map((name, index) => ({ name, type: FILE_TYPES.get(columns[index]?.type ?? 0) })),
      rows: rows.map((row) => row.map((text, index) => (text === null ? 'null' : (spellers[index] ?? asText)(text)))),
    };
  }
}

/** The same result, for showing. */
export async function* queryDatabase(database: Database, query: string, timezone = 'UTC'): AsyncGenerator<ResultBatch> {
  for await (const { columns, rows } of queryTyped(database, query, timezone))
    yield {
      columns: columns.map(({ name, type }) => ({ name, isNumber: type === 'number' || type === 'double' })),
      rows,
    };
}
