import type { SchemaElement } from 'hyparquet-writer';
import { DAY } from '../../core/duration.js';
import { memoize } from '../../core/memoize.js';
import type { CopyColumn } from './copy-columns.js';
import { checkFits, MOST_DIGITS, sizeOfNumber, unscaled } from './decimals.js';
import { perLayout, plainText, unquote } from './json-members.js';
import { type Survey, surveyOfNames } from './survey.js';
import type { Table, TableColumn } from './table.js';

/** The most digits that fit a 64-bit integer. */
const LONG_DIGITS = 18;
const ISO_TIME = /^"\d{4}-\d\d-\d\d(T[\d:.]+Z?)?"$/;

export interface ParquetColumn {
  /** Its name in the records. */
  readonly field: string;
  readonly element: SchemaElement;
  /** Converts a JSON text other than `null` to the column's value. */
  readonly convert: (json: string) => string | number | bigint | boolean;
}

interface ColumnStats {
  /** The kind of the column's values, or `text` if they are of several kinds. */
  kind: 'number' | 'boolean' | 'text' | undefined;
  /** A text is no ISO date or time, as `infinity` in a query's result. */
  hasOtherText?: boolean;
  whole: number;
  scale: number;
}

type Encoding = [element: Omit<SchemaElement, 'name'>, convert: ParquetColumn['convert']];

const TEXT: Encoding = [{ type: 'BYTE_ARRAY', converted_type: 'UTF8' }, plainText];

const microseconds = (instant: string): bigint =>
  BigInt(Date.parse(instant)) * 1000n + BigInt(instant.slice(23, -1).padEnd(3, '0'));

function numberEncoding({ whole, scale }: Pick<ColumnStats, 'whole' | 'scale'>): Encoding {
  if (whole + scale > MOST_DIGITS) return TEXT;
  const convert = (json: string) => unscaled(json, scale);
  if (whole + scale > LONG_DIGITS) {
    const element = { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, converted_type: 'DECIMAL' } as const;
    return [{ ...element, precision: MOST_DIGITS, scale }, convert];
  }
  if (scale === 0) return [{ type: 'INT64' }, convert];
  return [{ type: 'INT64', converted_type: 'DECIMAL', precision: LONG_DIGITS, scale }, convert];
}

function decimalEncoding(name: string, scale: number): Encoding {
  const [element, convert] = numberEncoding({ whole: MOST_DIGITS - scale, scale });
  const checked = (json: string) => {
    checkFits(name, json, scale);
    return convert(json);
  };
  return [element, checked];
}

function encodingOf(column: TableColumn, seen: ColumnStats): Encoding {
  const type = column.type ?? seen.kind;
  if (seen.hasOtherText && type !== 'json' && type !== 'double') return TEXT;
  switch (type) {
    case 'number':
      return column.scale === undefined ? numberEncoding(seen) : decimalEncoding(column.name, column.scale);
    case 'double':
      return [{ type: 'DOUBLE' }, (json) => Number(plainText(json))];
    case 'local_timestamp': {
      const logical_type = { type: 'TIMESTAMP', isAdjustedToUTC: false, unit: 'MICROS' } as const;
      return [{ type: 'INT64', logical_type }, (json) => microseconds(`${unquote(json)}Z`)];
    }
    case 'boolean':
      return [{ type: 'BOOLEAN' }, (json) => json === 'true'];
    case 'date':
      return [{ type: 'INT32', converted_type: 'DATE' }, (json) => Date.parse(unquote(json)) / DAY];
    case 'timestamp': {
      const logical_type = { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' } as const;
      return [
        { type: 'INT64', converted_type: 'TIMESTAMP_MICROS', logical_type },
        (json) => microseconds(unquote(json)),
      ];
    }
    case 'json':
      return [TEXT[0], (json) => json];
    default:
      return TEXT;
  }
}

function noteValue(seen: ColumnStats, json: string): void {
  if (json === 'null') return;
  const kind = json === 'true' || json === 'false' ? 'boolean' : '"[{'.includes(json.charAt(0)) ? 'text' : 'number';
  seen.kind = (seen.kind ?? kind) === kind ? kind : 'text';
  if (kind === 'text') seen.hasOtherText ||= !ISO_TIME.test(json);
  if (kind !== 'number') return;
  const { whole, scale } = sizeOfNumber(json);
  seen.whole = Math.max(seen.whole, whole);
  seen.scale = Math.max(seen.scale, scale);
}

/** A column whose type does not depend on its values. */
export function fixedParquetColumn({ field, name, type, scale }: CopyColumn): ParquetColumn {
  const column = { name: field, type: type === 'integer' ? 'number' : type, scale };
  const [element, convert] = encodingOf(column, { kind: undefined, whole: 0, scale: 0 });
  return { field, element: { name, repetition_type: 'OPTIONAL', ...element }, convert };
}

/** Finds the narrowest type for each column that holds every one of its values exactly. */
export function surveyOfTypes(table: Table): Survey<ParquetColumn> {
  const fields = surveyOfNames(table);
  const seenOf = memoize((_name: string): ColumnStats => ({ kind: undefined, whole: 0, scale: 0 }));
  const seenUnder = perLayout((names) => names.map(seenOf));
  return {
    see(batch) {
      fields.see(batch);
      for (const { names, values } of batch) {
        let index = 0;
        for (const seen of seenUnder(names)) noteValue(seen, values[index++] ?? 'null');
      }
    },
    columns: () =>
      fields.columns().map((column) => {
        const [element, convert] = encodingOf(column, seenOf(column.name));
        return { field: column.name, element: { name: column.name, repetition_type: 'OPTIONAL', ...element }, convert };
      }),
  };
}
