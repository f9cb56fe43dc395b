import { type DayOrder, readWrittenTime, type WrittenTime } from '../../core/time-text.js';
import type { Entry } from '../../records/entry.js';
import { type Column, textAt } from './columns.js';
import { orderOf, readSpelled, spelledIn } from './date-spellings.js';
import { snakeCase } from './names.js';

/** One way to read a column as times. A column has two where day and month could be either way round. */
export interface TimeField extends Column {
  /** Empty if the built-in date parser reads the column. */
  readonly formats: readonly string[];
  readonly order: DayOrder | undefined;
  readonly hasTime: boolean;
  /** The values are only digits and the name does not suggest a time, so the column may be an id. */
  readonly isBareNumber: boolean;
  read(entry: Entry): WrittenTime | null;
}

/** What sources write for "no value". */
export const NULL_WORD = /^(?:-{1,3}|[–—.?]|n\/?a|n\.a\.|#n\/a|null|nil|none|nan|0000-00-00.*)$/i;

const TIME_NAME = /date|time|day|stamp|epoch|created|updated|modified|published|posted|(?:^|_)(?:at|on|ts|dt)(?:_|$)/;

/** The texts of a column that are values, each once. */
export const valuesOf = (entries: readonly Entry[], path: string): string[] =>
  [...new Set(entries.map((entry) => textAt(entry, path)))].filter((text) => text && !NULL_WORD.test(text));

/** The formats that a whole text may have, made to take numbers with or without a leading zero. */
function formatsOf(text: string): string[] {
  const whole = text.length <= 40 && spelledIn(text).find((spelled) => spelled.text === text);
  return (whole ? whole.formats : [])
    .filter((format) => /d|unix/.test(format))
    .map((format) => (/^[dM]+\W/.test(format) ? format.replace(/\b(?:dd|MM|HH|hh)\b/g, ([one = '']) => one) : format));
}

function readerOf(formats: readonly string[]): (text: string) => WrittenTime | null {
  return (text) => formats.map((format) => readSpelled(text, format)).find(Boolean) ?? readWrittenTime(text);
}

function formatListsOf(texts: readonly string[]): string[][] {
  const odd = texts.filter((text) => !readWrittenTime(text));
  if (odd.length === 0) return [[]];
  // Texts of one shape have one format.
  const shapes = new Map(odd.slice(0, 500).map((text) => [text.replace(/\d/g, '0'), text]));
  if (shapes.size > 50) return [];
  const formats = [...new Set([...shapes.values()].flatMap(formatsOf))];
  const lists = ['day', 'month'].map((order) => formats.filter((format) => (orderOf(format) ?? order) === order));
  return (formats.some(orderOf) ? lists : [formats]).filter((list) => list.length > 0 && odd.every(readerOf(list)));
}

export function timeFieldsIn(columns: readonly Column[], entries: readonly Entry[]): TimeField[] {
  return columns.flatMap((column) => {
    const texts = valuesOf(entries, column.path);
    if (texts.length === 0) return [];
    return formatListsOf(texts).map((formats) => {
      const read = readerOf(formats);
      return {
        ...column,
        formats,
        order: formats.map(orderOf).find(Boolean),
        hasTime: texts.some((text) => read(text)?.hasTime),
        isBareNumber: texts.every((text) => /^\d+$/.test(text)) && !TIME_NAME.test(snakeCase(column.name)),
        read: (entry: Entry) => read(textAt(entry, column.path)),
      };
    });
  });
}
