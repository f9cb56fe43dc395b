import { hasShortYear } from '../../config/values.js';
import { canonicalDecimal } from '../../records/decimal.js';
import type { Entry } from '../../records/entry.js';
import { type Column, textAt } from './columns.js';
import { orderOf } from './date-spellings.js';
import { A_RUN_STOPS, type Guess, sure, unsure } from './findings.js';
import { snakeCase } from './names.js';
import { NULL_WORD, type TimeField, timeFieldsIn, valuesOf } from './time-fields.js';

export interface TypedColumn extends Column {
  readonly type: 'text' | 'number' | 'date' | 'timestamp' | 'boolean';
  readonly format?: readonly string[];
  readonly decimal?: '.' | ',';
  readonly years_from?: number;
  readonly volatile?: true;
  /** Some records lack it, so a whole load may. */
  readonly optional?: true;
  /** What the sample leaves ambiguous, by the key that decides it. The keys above then hold a guess for init's own use. */
  readonly open?: Readonly<Partial<Record<'format' | 'decimal' | 'years_from', string>>>;
  /** The words that it has for "no value". */
  readonly nulls: readonly string[];
}

type Typing = Pick<TypedColumn, 'type' | 'format' | 'decimal' | 'years_from' | 'open'>;

/** The field that the dataset is ordered by. */
export interface KnownTime {
  readonly field: TimeField;
  /** The windows asked have shown which of day and month comes first. */
  readonly isOrderKnown: boolean;
  /** An archive has no record from a later year, which settles the century of a two-digit one. */
  readonly lastYear: number | undefined;
}

/** Names of fields whose digits are typed as text, because other values may have a letter or a leading zero. */
const LABEL = /(?:^|_)(?:id|uid|code|zip|zipcode|postcode|phone|isbn|ean|sku|cik|ref|version|account|fips)$/;
const GROUPED_OR_DECIMAL = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

/** A temporary `years_from`, so that init can try the rest of the config. */
const TRIAL_YEARS_FROM = 1950;

/** Types a column as a date or timestamp. `proven` are the formats that the source's other values have confirmed. */
function timeTyping(
  readings: readonly TimeField[],
  proven: readonly string[],
  lastYear?: number,
): Guess<Typing> | null {
  const alike = readings.filter(({ formats }) => formats.some((format) => orderOf(format) && proven.includes(format)));
  const possible = alike.length === 1 ? alike : readings;
  const [field] = possible;
  if (!field) return null;
  const { name, formats, order } = field;
  const isShort = formats.some(hasShortYear);
  const isOrderOpen = possible.length > 1;
  const isCenturyOpen = isShort && lastYear === undefined;
  const choices = possible.map((each) => (each.formats.length > 1 ? JSON.stringify(each.formats) : each.formats[0]));
  const open = {
    ...(isOrderOpen && { format: choices.join(' or ') }),
    ...(isCenturyOpen && { years_from: 'the earliest year that can occur' }),
  };
  const texts = [
    isOrderOpen && `No value of ${name} shows whether the day or the month comes first. ${A_RUN_STOPS}`,
    !isOrderOpen && readings.length > 1 && `${name} is read ${order} first, like the source's other dates.`,
    isCenturyOpen &&
      `${name} has years of two digits. Check that its format has the year in the right place. ${A_RUN_STOPS}`,
  ];
  return {
    value: {
      type: field.hasTime ? 'timestamp' : 'date',
      ...(formats.length > 0 && { format: formats }),
      ...(isShort && { years_from: lastYear === undefined ? TRIAL_YEARS_FROM : lastYear - 99 }),
      ...((isOrderOpen || isCenturyOpen) && { open }),
    },
    doubts: texts.flatMap((text) => (text ? [{ about: 'fields', text }] : [])),
  };
}

/** The decimal marks under which all the texts are numbers. */
const marksOf = (texts: readonly string[]) =>
  (['.', ','] as const).filter((mark) => texts.every((text) => canonicalDecimal(text, mark)));

/** Types a column as a number, if it is one. `elsewhere` is the decimal mark of the source's other numbers. */
function numberTyping(
  column: Column,
  texts: readonly string[],
  elsewhere: '.' | ',' | undefined,
): Guess<Typing> | null {
  if (texts.some((text) => /^[+-]?0\d|^\+\d+$|^\d+e\d+$| /i.test(text))) return null;
  const marks = marksOf(texts);
  if (marks.length === 0) return null;
  const ambiguous = marks.length > 1 ? texts.find((text) => GROUPED_OR_DECIMAL.test(text)) : undefined;
  const mark = marks.length > 1 ? elsewhere : marks[0];
  if (!ambiguous) return sure({ type: 'number', ...(mark === ',' && { decimal: mark }) });
  const has = `${column.name} has ${ambiguous}`;
  if (mark)
    return unsure(
      { type: 'number', decimal: mark },
      'fields',
      `${has}, read with the decimal mark of the source's other numbers.`,
    );
  const [ifPoint, ifComma] = marks.map((each) => canonicalDecimal(ambiguous, each));
  return unsure(
    { type: 'number', open: { decimal: `"." if ${ambiguous} is ${ifPoint}, or "," if it is ${ifComma}` } },
    'fields',
    `${has}, and no value shows which mark is the decimal one. ${A_RUN_STOPS}`,
  );
}

const isWrittenAsText = (entries: readonly Entry[], path: string) =>
  entries.some((entry) => typeof entry.at(path) === 'string' && /\d/.test(textAt(entry, path)));

/** The decimal mark that the source's columns of text agree on. A JSON number always has a point, and shows nothing. */
function decimalMarkIn(columns: readonly Column[], entries: readonly Entry[]): '.' | ',' | undefined {
  const shown = columns
    .filter(({ name, path }) => isWrittenAsText(entries, path) && !LABEL.test(snakeCase(name)))
    .map(({ path }) => marksOf(valuesOf(entries, path)))
    .flatMap((marks) => (marks.length === 1 ? marks : []));
  return new Set(shown).size === 1 ? shown[0] : undefined;
}

export function guessTypes(
  columns: readonly Column[],
  entries: readonly Entry[],
  time?: KnownTime,
): Guess<TypedColumn[]> {
  const times = timeFieldsIn(columns, entries);
  const readingsOf = ({ path }: Column) => {
    const own = times.filter((field) => field.path === path);
    if (path !== time?.field.path) return own.filter(({ isBareNumber }) => !isBareNumber);
    const likeliest = own.find(({ order }) => order === time.field.order) ?? own[0] ?? time.field;
    return time.isOrderKnown ? [likeliest] : [likeliest, ...own.filter((field) => field !== likeliest)];
  };
  const proven = columns.map(readingsOf).flatMap(([only, other]) => (only && !other ? only.formats : []));
  const mark = decimalMarkIn(columns, entries);

  const typingOf = (column: Column): Guess<Typing> => {
    const texts = valuesOf(entries, column.path);
    const isText = isWrittenAsText(entries, column.path);
    const asTime = timeTyping(readingsOf(column), proven, column.path === time?.field.path ? time.lastYear : undefined);
    if (asTime) return asTime;
    if (texts.length === 0 || (isText && LABEL.test(snakeCase(column.name)))) return sure({ type: 'text' });
    if (texts.every((text) => /^(?:true|false)$/i.test(text))) return sure({ type: 'boolean' });
    if (!isText && texts.every((text) => canonicalDecimal(text))) return sure({ type: 'number' });
    return numberTyping(column, texts, mark) ?? sure({ type: 'text' });
  };

  const guesses = columns.map((column) => ({ column, ...typingOf(column) }));
  return {
    value: guesses.map(({ column, value }) => ({
      ...column,
      ...value,
      ...(entries.some((entry) => entry.at(column.path) === undefined) && { optional: true }),
      nulls: [...new Set(entries.map((entry) => textAt(entry, column.path)))].filter((text) => NULL_WORD.test(text)),
    })),
    doubts: guesses.flatMap(({ doubts }) => doubts),
  };
}
