import { canonicalDecimal } from '../records/decimal.js';
import type { Entry } from '../records/entry.js';
import { type Column, textAt } from './columns.js';
import type { DayOrder } from './date-spellings.js';
import { type Guess, sure, unsure } from './findings.js';
import { snakeCase } from './names.js';
import { NULL_WORD, type TimeField, timeFieldsIn, valuesOf } from './time-fields.js';

export interface TypedColumn extends Column {
  readonly type: 'text' | 'number' | 'date' | 'timestamp' | 'boolean';
  readonly format?: readonly string[];
  readonly decimal?: ',';
  readonly volatile?: true;
  /** The words that it has for "no value". */
  readonly nulls: readonly string[];
}

type Typing = Pick<TypedColumn, 'type' | 'format' | 'decimal'>;

/** Digits under such a name are a label, and the next one may have a letter or a leading zero. */
const LABEL = /(?:^|_)(?:id|uid|code|zip|zipcode|postcode|phone|isbn|ean|sku|cik|ref|version|account|fips)$/;
/** They change with the request or by the minute, while the record stays what it was. */
const VOLATILE =
  /^(?:row_?(?:num|number|no|index)?|(?:s|sr|sl)_?no|index|idx|rank|relevance(?:_score)?|views?(?:_count)?|(?:fetched|retrieved|generated|served)(?:_at)?)$/;
const GROUPED_OR_DECIMAL = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

const isVolatile = ({ name }: Column) => name === '#' || name === '_score' || VOLATILE.test(snakeCase(name));

function timeTyping(readings: readonly TimeField[], known: DayOrder | undefined): Guess<Typing> | null {
  const field = readings.find(({ order }) => order === known) ?? readings[0];
  if (!field) return null;
  const typing: Typing = {
    type: field.hasTime ? 'timestamp' : 'date',
    ...(field.formats.length > 0 && { format: field.formats }),
  };
  if (readings.length === 1) return sure(typing);
  const why = known ? "like the source's other dates" : 'though no value shows it';
  return unsure(typing, 'fields', `${field.name} is read ${field.order} first, ${why}.`);
}

function numberTyping(column: Column, texts: readonly string[], commaElsewhere: boolean): Guess<Typing> | null {
  if (texts.some((text) => /^[+-]?0\d|^\+\d+$|^\d+e\d+$| /i.test(text))) return null;
  const [byPoint, byComma] = (['.', ','] as const).map((mark) => texts.every((text) => canonicalDecimal(text, mark)));
  if (!byPoint) return byComma ? sure({ type: 'number', decimal: ',' }) : null;
  const open = byComma ? texts.find((text) => GROUPED_OR_DECIMAL.test(text)) : undefined;
  if (!open) return sure({ type: 'number', ...(byComma && commaElsewhere && { decimal: ',' }) });
  const [typing, mark]: [Typing, string] = commaElsewhere
    ? [{ type: 'number', decimal: ',' }, 'comma']
    : [{ type: 'number' }, 'point'];
  return unsure(typing, 'fields', `${column.name} has ${open}, which is read with a decimal ${mark}. See \`decimal\`.`);
}

/** `time` is the field that the dataset is ordered by, whose reading the answers have settled. */
export function guessTypes(
  columns: readonly Column[],
  entries: readonly Entry[],
  time: TimeField | undefined,
  requestOrder: DayOrder | undefined,
): Guess<TypedColumn[]> {
  const times = timeFieldsIn(columns, entries);
  const readingsOf = ({ path }: Column) =>
    times.filter(
      (field) => field.path === path && (path === time?.path ? field.order === time.order : !field.isBareNumber),
    );
  const settled = columns.map(readingsOf).find((readings) => readings.length === 1 && readings[0]?.order);
  const order = settled?.[0]?.order ?? requestOrder;
  const commaElsewhere = columns.some(({ path }) => {
    const texts = valuesOf(entries, path);
    return texts.some((text) => /,\d\d?$/.test(text)) && texts.every((text) => canonicalDecimal(text, ','));
  });

  const typingOf = (column: Column): Guess<Typing> => {
    const texts = valuesOf(entries, column.path);
    const isText = entries.some(
      (entry) =>
        texts.length > 0 && textAt(entry, column.path) === texts[0] && typeof entry.at(column.path) === 'string',
    );
    const asTime = timeTyping(
      column.path === time?.path && !readingsOf(column)[0] ? [time] : readingsOf(column),
      order,
    );
    if (asTime) return asTime;
    if (texts.length === 0 || (isText && LABEL.test(snakeCase(column.name)))) return sure({ type: 'text' });
    if (texts.every((text) => /^(?:true|false)$/i.test(text))) return sure({ type: 'boolean' });
    if (!isText && texts.every((text) => canonicalDecimal(text))) return sure({ type: 'number' });
    return numberTyping(column, texts, commaElsewhere) ?? sure({ type: 'text' });
  };

  const guesses = columns
    .filter(({ path }) => entries.some((entry) => textAt(entry, path)))
    .map((column) => ({ column, ...typingOf(column) }));
  return {
    value: guesses.map(({ column, value }) => ({
      ...column,
      ...value,
      ...(isVolatile(column) && column.path !== time?.path && { volatile: true }),
      nulls: [...new Set(entries.map((entry) => textAt(entry, column.path)))].filter((text) => NULL_WORD.test(text)),
    })),
    doubts: guesses.flatMap(({ doubts }) => doubts),
  };
}
