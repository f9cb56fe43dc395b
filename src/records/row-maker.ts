import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import { packTexts, unpackTexts } from '../core/packed-texts.js';
import type { Row } from '../core/row.js';
import type { Audit } from './audit.js';
import { redactJson } from './credentials.js';
import { DataEntry } from './data-entry.js';
import { type Entry, listedOf } from './entry.js';
import { columnText } from './field-value.js';
import { HTML_RAW, HtmlEntry } from './html-entry.js';
import { encodeReading, encodeUntyped, hashLines, type LineStarts, lineStartsOf } from './identity.js';
import { createLayouts, type Typed, typedFieldsOf } from './layout.js';
import { createRecordReader, keepsOwnFields } from './mapping.js';
import { type NamedRecord, NO_NAMES } from './named-record.js';
import { parseJson } from './parse-json.js';
import { createListedTaker } from './take-listed.js';
import { createInstantReader } from './time-value.js';
import { type Fields, fieldOf, isFields, type Value } from './value.js';
import { rawAndStorableJson, storableJson, stringifyJson } from './write-json.js';
import { XML_RAW, XmlEntry } from './xml-entry.js';

export interface RowMaker {
  /** Builds a row from a record, and counts its values in `audit`. */
  fromEntry(entry: Entry, audit?: Audit): Row;
  /** Rebuilds a stored row under the current config. */
  fromRaw(raw: string, detail: string | null): Row;
  /** The row with the fields of its detail page. Its hashes stay as they are. */
  withDetail(row: Row, detail: Fields): Row;
  /** The encoded value of each hashed field of a stored row. Two rows agree in a field if these texts are equal. */
  comparable(raw: string): Map<string, string>;
}

const NO_PARTITION: Partition = { label: null, values: {} };

/** Parses stored JSON with no limit on nesting, which was checked when it was fetched. */
const parseStored = (text: string) => parseJson(text, Infinity);

export const entryOfRaw = (text: string): Entry => entryOfValue(parseStored(text));

/** An element with the fields that a `transform` has added. Those come before selectors of the same name. */
function markupWithFields(raw: Fields): Entry {
  const markup = HtmlEntry.fromRaw(raw);
  const { [HTML_RAW]: _markup, base: _base, beside: _beside, ...added } = raw;
  if (Object.keys(added).length === 0) return markup;
  return {
    at: (path) => (Object.hasOwn(added, path) ? added[path] : markup.at(path)),
    fields: () => added,
    raw: () => raw,
  };
}

/** The entry whose `raw()` this is. */
export function entryOfValue(raw: Value): Entry {
  if (!isFields(raw)) return new DataEntry(raw);
  if (typeof raw[HTML_RAW] === 'string' && typeof raw.base === 'string') return markupWithFields(raw);
  const element = raw[XML_RAW];
  return element !== undefined && Object.keys(raw).length === 1 ? new XmlEntry(element) : new DataEntry(raw);
}

/** The record as users see it, with every field as it came. */
export const recordOf = (row: Pick<Row, 'raw' | 'mapped' | 'detail'>): Fields => ({
  ...(parseStored(row.mapped ?? row.raw) as Fields),
  ...(row.detail === null ? {} : (parseStored(row.detail) as Fields)),
});

/**
 * The unredacted version of each redacted row. It is kept outside the row, so that a credential is never stored or
 * sent.
 */
const withCredentials = new WeakMap<Row, Row>();

/** As `recordOf`, with any credential that the source echoed. A link to a detail page may need it. */
export const servedRecordOf = (row: Row): Fields => recordOf(withCredentials.get(row) ?? row);

/** Lets `servedRecordOf` find the values that `redact` has taken out of a row. */
export const noteUnredacted = (row: Row, served: Row): void =>
  void withCredentials.set(row, withCredentials.get(served) ?? served);

/** The entry as it came, and its fields as `jsonb` accepts them. */
function textsOf(entry: Entry, fields: Fields): { raw: string; storable: string } {
  const { rawText } = entry;
  const original = entry.raw();
  if (original !== fields) return { raw: rawText ?? stringifyJson(original), storable: storableJson(fields) };
  return rawText ? { raw: rawText, storable: rawText } : rawAndStorableJson(fields);
}

const encodeValue = (starts: LineStarts, typed: Typed | undefined, value: Value) =>
  typed ? encodeReading(starts, typed.read(value)) : encodeUntyped(starts, value);

function createTombstoneTest(
  { deleted }: DatasetConfig,
  typed: ReadonlyMap<string, Typed>,
): (fields: Fields) => boolean {
  if (!deleted) return () => false;
  const field = typed.get(deleted.field);
  const starts = lineStartsOf(deleted.field);
  const sign = encodeValue(starts, field, deleted.equals);
  return (fields) => sign !== null && encodeValue(starts, field, fieldOf(fields, deleted.field) ?? null) === sign;
}

function createReaders(dataset: DatasetConfig, source: SourceConfig) {
  const typedFields = typedFieldsOf(dataset, source);
  return {
    dataset,
    typedFields,
    layoutOf: createLayouts(dataset, typedFields),
    readRecord: createRecordReader(dataset, source),
    mayTakeListed: keepsOwnFields(dataset, source) && !dataset.deleted,
    isTombstone: createTombstoneTest(dataset, typedFields),
    readInstant: createInstantReader(source.timezone),
  };
}

const readersBySource = new WeakMap<SourceConfig, ReturnType<typeof createReaders>>();

/** All partitions of a source share these, and with them the days and layouts that have been worked out. */
function readersOf(dataset: DatasetConfig, source: SourceConfig) {
  const known = readersBySource.get(source);
  const readers = known?.dataset === dataset ? known : createReaders(dataset, source);
  readersBySource.set(source, readers);
  return readers;
}

/**
 * Creates the functions that build rows. They run for every row, so all that depends only on the config is computed
 * here.
 */
export function createRowMaker(dataset: DatasetConfig, source: SourceConfig, partition = NO_PARTITION): RowMaker {
  const { typedFields, layoutOf, readRecord, mayTakeListed, isTombstone, readInstant } = readersOf(dataset, source);
  const redact = dataset.redactCredentials;
  const partitionFields = Object.entries(partition.values).map(
    ([name, text]) =>
      [name, dataset.carriesCredential(name, text) === 'yes' ? dataset.redact(text) : redact(text)] as const,
  );
  const takeListed = mayTakeListed ? createListedTaker(Object.keys(partition.values)) : undefined;
  const noColumns = dataset.fields.map((): string | null => null);
  const timeIndex = dataset.fields.findIndex(({ name }) => name === source.time);
  const publishedIndex = dataset.fields.findIndex(({ name }) => name === dataset.published);

  function instantAt(columns: readonly (string | null)[], index: number): number | null {
    const text = index < 0 ? null : columns[index];
    return text ? readInstant(text) : null;
  }

  function fromEntry(entry: Entry, audit?: Audit): Row {
    const served = derive(entry, audit);
    const raw = redactJson(served.raw, redact);
    if (raw === served.raw) return served;
    const row = derive(entryOfRaw(raw));
    withCredentials.set(row, served);
    return row;
  }

  function nameFields(entry: Entry): NamedRecord {
    let { fields, absent } = readRecord(entry);
    let added = NO_NAMES;
    for (const [name, value] of partitionFields) {
      if ((fieldOf(fields, name) ?? null) !== null) continue;
      fields = { ...fields, [name]: value };
      absent = absent.filter((other) => other !== name);
      added = [...added, name];
    }
    const { raw, storable } = textsOf(entry, fields);
    const mapped = storable === raw ? null : storable;
    return { listed: listedOf(fields), absent, added, raw, mapped, deleted: isTombstone(fields) };
  }

  function derive(entry: Entry, audit?: Audit): Row {
    const taken = takeListed?.(entry);
    const { listed, absent, added, raw, mapped, deleted } = taken ?? nameFields(entry);
    const { names, values, isCanonical } = listed;
    audit?.noteRecord(entry, taken && names);

    const columns = noColumns.slice();
    let unreadable: Fields | undefined;
    let keyLines = '';
    let rowLines = '';
    for (const { name, starts, place, inKey, volatile, typed } of layoutOf(names)) {
      const value = values[place] ?? null;
      const isAscii = isCanonical && typeof value === 'string';
      let line: string | null = null;
      if (typed) {
        const reading = typed.read(value, isAscii);
        if (value !== null || !absent.includes(name)) audit?.noteValue(typed.index, reading, value);
        if (typeof reading === 'string') columns[typed.index] = columnText(typed.field, reading, value, isAscii);
        else if (reading) unreadable = { ...unreadable, [name]: reading.text };
        line = encodeReading(starts, reading);
      } else if (!volatile) line = isAscii ? starts.text + value : encodeUntyped(starts, value);
      if (line === null || volatile) continue;
      if (inKey) keyLines += line;
      if (inKey || added === NO_NAMES || !added.includes(name)) rowLines += line;
    }

    return {
      keyHash: hashLines(keyLines),
      rowHash: hashLines(rowLines),
      at: instantAt(columns, timeIndex),
      typed: packTexts(columns),
      unreadable: unreadable ? storableJson(unreadable) : null,
      raw,
      mapped,
      detail: null,
      deleted,
      publishedAt: instantAt(columns, publishedIndex),
    };
  }

  function withDetail(row: Row, served: Fields): Row {
    const detail = parseStored(redactJson(stringifyJson(served), redact)) as Fields;
    const listed = recordOf({ ...row, detail: null });
    // A null on the detail page does not overwrite the listing's value.
    const gained = Object.entries(detail).filter(([name, value]) => value !== null || !Object.hasOwn(listed, name));
    const columns = unpackTexts(row.typed);
    const unreadable = new Map(Object.entries(parseStored(row.unreadable ?? '{}') as Fields));
    for (const [name, value] of gained) {
      const typed = typedFields.get(name);
      if (!typed || dataset.key.includes(name) || typed.index === timeIndex) continue;
      const reading = typed.read(value);
      if (typeof reading === 'string') {
        columns[typed.index] = columnText(typed.field, reading, value);
        unreadable.delete(name);
      } else if (reading) unreadable.set(name, reading.text);
    }
    return {
      ...row,
      typed: packTexts(columns),
      unreadable: unreadable.size > 0 ? storableJson(Object.fromEntries(unreadable)) : null,
      detail: storableJson(Object.fromEntries(gained)),
      deleted: row.deleted || isTombstone(detail),
      publishedAt: instantAt(columns, publishedIndex),
    };
  }

  return {
    fromEntry,
    withDetail,
    fromRaw(raw, detail) {
      const row = fromEntry(entryOfRaw(raw));
      return detail === null ? row : withDetail(row, parseStored(detail) as Fields);
    },
    comparable(raw) {
      const { fields } = readRecord(entryOfRaw(raw));
      return new Map(
        layoutOf(Object.keys(fields)).flatMap(({ name, starts, volatile, typed }) => {
          const encoded = volatile ? null : encodeValue(starts, typed, fields[name] ?? null);
          return encoded === null ? [] : [[name, encoded.slice(starts.text.length - 1)] as const];
        }),
      );
    },
  };
}
