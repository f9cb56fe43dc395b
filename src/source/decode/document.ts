import type { SourceConfig } from '../../config/dataset.js';
import { Failure } from '../../core/failure.js';
import type { Entry } from '../../records/entry.js';
import type { Fields, Value } from '../../records/value.js';

export type FormatName = NonNullable<SourceConfig['format']>;

/** A parsed body, or one line of it, for finding records together with what lies around them. */
export interface Tree {
  readonly root: Value;
  /** The path of the records, under the names that `root` has. */
  readonly path: string;
  /** A value that is no record, such as an XML element with nothing in it. */
  readonly emptyRecord?: Value;
  /** Whether a name in an object may be a record's. That of an XML attribute is not. */
  isRecordName?(name: string): boolean;
  /** What a path leads to from one of the values in `root`. */
  at(holder: Value, path: string): Value | undefined;
  /** Makes a record of one of the values in `root`, and of the values that it takes from outside. */
  entryOf(value: Value, outside: Fields): Entry;
}

/** One decoded body, or one member of a ZIP file. */
export interface Document {
  readonly format: FormatName;
  /** What a path leads to, from the top. */
  at(path: string): Value | undefined;
  /** In XML, the element with its attributes, where `at` gives only its text. */
  elementAt?(path: string): Value | undefined;
  /** Undefined where the body has no such list, which is not the same as an empty one. */
  records(path: string | undefined): Entry[] | undefined;
  /** Absent for a format whose records are found by selectors. */
  trees?(path: string | undefined): Tree[] | undefined;
  /** The text before it was parsed. */
  readonly text: string;
}

/** A body that is no answer. Asking again may bring one. */
export const noAnswer = (reason: string): Failure => new Failure('failed', reason, { retryable: true });

/** Shortens a source's text for a message, and takes secrets out of it. */
export type Quote = (text: string) => string;

/** What a decoder may need besides the text. */
export interface DecodeContext extends Partial<Pick<SourceConfig, 'csv' | 'sheet'>> {
  readonly url: string;
  readonly quote: Quote;
  readonly redact?: (text: string) => string;
  /** The names by which a CSV header is told from a title. */
  readonly columns: readonly string[];
  /** The columns that may hold a record's time. A short CSV row without a time is no record. */
  readonly timeColumns?: readonly string[];
}

/** Makes a document of a file that has been read. */
export type OpenedFile = (context: DecodeContext) => Document;

/** A format whose bodies are no text. */
export interface BinaryFormat {
  /** Whether the bytes are marked as being of this format. */
  isMarked(bytes: Buffer): boolean;
  /** Throws `noAnswer` for a damaged file, and a `too_large` failure for one that unpacks to more than `limit` bytes. */
  open(bytes: Buffer, limit: number, quote: Quote): Promise<OpenedFile>;
}

/** One format of bodies, and what sets it apart from the others. */
export interface BodyFormat {
  /** Matches its media types and file extensions, in lower case. */
  readonly label: RegExp;
  /** Throws `noAnswer` for a text that is not in this format. */
  decode(text: string, context: DecodeContext): Document;
  readonly binary?: BinaryFormat;
  /** Servers often give this label to other formats, so the start of the text overrules it. */
  readonly isOftenMislabelled?: true;
  /** An empty body means that there are no records. */
  readonly mayBeEmpty?: true;
  /** The charset in the content type does not apply. */
  readonly isAlwaysUtf8?: true;
  /** How many bytes at the start may declare the charset. By default only a byte order mark does. */
  declarationBytes?(bytes: Buffer): number;
  /** It is made for people: it has links and buttons, and may be an error page. */
  readonly isWebPage?: true;
}
