// Postgres's binary COPY format, for rows of `versions`. Every stored row passes through here.
import { type PackedTexts, unpackTexts } from '../../core/packed-texts.js';
import type { Row } from '../../core/row.js';
import type { StoredStream } from '../../history/streams.js';
import type { DatasetWrite } from '../db/transaction.js';

/** Rows that one answer adds. Those in `waiting` are left to settling; the others are new records at once. */
export interface Additions {
  readonly stream: StoredStream;
  readonly answer: number;
  readonly rows: readonly Row[];
  readonly waiting: ReadonlySet<Row>;
}

export const COPY_COLUMNS = `dataset, source, answer, streams, seen_at, id, key_hash, row_hash, at, deleted,
  state, change, valid_from, first_seen, record_id, typed, raw, mapped, detail, unreadable`;

const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const TRAILER = Buffer.from([0xff, 0xff]);
const POSTGRES_EPOCH = Date.UTC(2000, 0);
const [INT4_OID, TEXT_OID] = [23, 25];
const NULL = -1;
const ARRAY_HEADER_BYTES = 24;
const WORD = 2 ** 32;
/** Small enough that the server stores one while the next is encoded. */
const CHUNK_BYTES = 256 * 1024;
/** More than a row takes without its texts. */
const FIXED_BYTES = 320;

/** Writes fields one after another. The caller makes sure of the room. */
class FieldWriter {
  readonly bytes: Buffer;
  readonly #view: DataView;
  length = 0;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.#view = new DataView(this.bytes.buffer);
  }

  word(value: number): void {
    this.#view.setInt32(this.length, value);
    this.length += 4;
  }

  words(...values: number[]): void {
    for (const value of values) this.word(value);
  }

  /** `value` times `factor`, which may be beyond what a double holds exactly. */
  bigint(value: number, factor = 1): void {
    const high = Math.floor(value / WORD);
    const low = (value - high * WORD) * factor;
    this.word(8);
    this.word(high * factor + Math.floor(low / WORD));
    this.word(low % WORD);
  }

  instant(ms: number | null): void {
    if (ms === null) this.word(NULL);
    else this.bigint(Math.floor(ms) - POSTGRES_EPOCH, 1000);
  }

  boolean(value: boolean): void {
    this.word(1);
    this.bytes[this.length++] = Number(value);
  }

  hash(hex: string): void {
    this.word(16);
    for (let index = 0; index < 32; index += 2) {
      const high = hex.charCodeAt(index);
      const low = hex.charCodeAt(index + 1);
      this.bytes[this.length++] = (((high & 15) + 9 * (high >> 6)) << 4) | ((low & 15) + 9 * (low >> 6));
    }
  }

  text(value: string | null): void {
    const size = value === null ? NULL : this.bytes.write(value, this.length + 4);
    this.word(size);
    this.length += Math.max(0, size);
  }

  texts(packed: PackedTexts): void {
    const start = this.length;
    this.length += ARRAY_HEADER_BYTES;
    let count = this.#asciiTexts(packed);
    if (count === 0) {
      this.length = start + ARRAY_HEADER_BYTES;
      for (const text of unpackTexts(packed)) {
        this.text(text);
        count++;
      }
    }
    const end = this.length;
    this.length = start;
    this.words(end - start - 4, 1, 1, TEXT_OID, count, 1);
    this.length = end;
  }

  /** Gives how many it wrote, or 0 unless all are ASCII. For those, a loop is quicker than calls into the runtime. */
  #asciiTexts(packed: PackedTexts): number {
    let count = 0;
    let size = 0;
    for (let index = 0; index <= packed.length; index++) {
      const code = index < packed.length ? packed.charCodeAt(index) : 0;
      if (code > 127) return 0;
      if (code > 0) this.bytes[this.length + 4 + size++] = code;
      else {
        this.word(size || NULL);
        this.length += size;
        size = 0;
        count++;
      }
    }
    return count;
  }

  append(bytes: Uint8Array): void {
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

function encoded(write: (fields: FieldWriter) => void): Buffer {
  const fields = new FieldWriter(FIXED_BYTES);
  write(fields);
  return fields.written();
}

/** A UTF-16 code unit takes at most three bytes, and the length that takes a separator's place four. */
function mostBytes({ typed, raw, mapped, detail, unreadable }: Row): number {
  const units = raw.length + (mapped?.length ?? 0) + (detail?.length ?? 0) + (unreadable?.length ?? 0);
  return FIXED_BYTES + 3 * units + 4 * typed.length;
}

/** The bytes that all rows of one answer share. */
interface Shared {
  readonly start: Buffer;
  readonly asNewRecord: Buffer;
  readonly asWaiting: Buffer;
}

const sharedBy = ({ catalog, stamp }: DatasetWrite, { stream, answer }: Additions): Shared => ({
  start: encoded((fields) => {
    fields.append(Uint8Array.of(0, COPY_COLUMNS.split(',').length));
    fields.words(4, catalog.id, 4, stream.source, 4, answer);
    fields.words(28, 1, 0, INT4_OID, 1, 1, 4, stream.id);
    fields.instant(stamp);
  }),
  asNewRecord: encoded((fields) => {
    fields.text('current');
    fields.text('new');
    fields.instant(stamp);
    fields.instant(stamp);
  }),
  asWaiting: encoded((fields) => {
    fields.text('waiting');
    fields.words(NULL, NULL, NULL, NULL);
  }),
});

function encodeRow(chunk: FieldWriter, shared: Shared, row: Row, id: number, waits: boolean): void {
  chunk.append(shared.start);
  chunk.bigint(id);
  chunk.hash(row.keyHash);
  chunk.hash(row.rowHash);
  chunk.instant(row.at);
  chunk.boolean(row.deleted);
  chunk.append(waits ? shared.asWaiting : shared.asNewRecord);
  if (!waits) chunk.bigint(id);
  chunk.texts(row.typed);
  chunk.text(row.raw);
  chunk.text(row.mapped);
  chunk.text(row.detail);
  chunk.text(row.unreadable);
}

export function encodeVersions(write: DatasetWrite, additions: Additions): Generator<Buffer> {
  const shared = sharedBy(write, additions);
  const { rows, waiting } = additions;
  return encodeRows(rows, (chunk, row, index) =>
    encodeRow(chunk, shared, row, write.lastVersionId + 1 + index, waiting.has(row)),
  );
}

/** The whole input of a COPY. `encode` writes one row, from its count of fields on. */
export function* encodeRows(
  rows: readonly Row[],
  encode: (chunk: FieldWriter, row: Row, index: number) => void,
): Generator<Buffer> {
  let chunk = new FieldWriter(CHUNK_BYTES);
  chunk.append(HEADER);
  let index = 0;
  for (const row of rows) {
    const room = mostBytes(row);
    if (chunk.length + room > chunk.bytes.length) {
      yield chunk.written();
      chunk = new FieldWriter(Math.max(room, CHUNK_BYTES));
    }
    encode(chunk, row, index++);
  }
  chunk.append(TRAILER);
  yield chunk.written();
}
