// A bulk file is too large to look at whole, so init works from its first records.
import type { Fields } from '../../records/value.js';
import { type BodyOptions, decoderOfMember, formatOfMember } from '../../source/decode/decode.js';
import type { DecodeContext, Document } from '../../source/decode/document.js';
import { binaryFormatOf } from '../../source/decode/formats.js';
import { decodeJsonLines } from '../../source/decode/jsonl.js';
import { tableOf } from '../../source/decode/table.js';
import type { HttpAnswer } from '../../source/http/client.js';
import { fileInMemory } from '../../source/large/byte-file.js';
import { documentsOf, isReadInParts, largeTextOf } from '../../source/large/documents.js';
import { packedMembers, packingOf, startOf } from '../../source/large/members.js';
import { piecesOf } from '../../source/large/pieces.js';

/** A file of this many bytes, once unpacked, is a bulk file. */
const BULK_BYTES = 16 * 1024 * 1024;
const SAMPLE_LENGTH = 2 * 1024 * 1024;

/** Whether an answer that starts with this `body` may be a bulk file. */
export const mayBeBulk = (start: HttpAnswer, options: BodyOptions): boolean =>
  options.unpack !== undefined ||
  isReadInParts(formatOfMember(start, { name: new URL(start.url).pathname, bytes: start.body }, options));

/** The first records of a bulk file of CSV or JSON Lines. Undefined for any other answer. */
export async function sampleOfBulk(answer: HttpAnswer, options: BodyOptions): Promise<Document | undefined> {
  const { url, body, file = fileInMemory(body) } = answer;
  if (binaryFormatOf(body)) return undefined;
  const { value: member } = await packedMembers(file, new URL(url).pathname, packingOf(body), options).next();
  if (!member) return undefined;
  const bytes = await startOf(member.chunks(), BULK_BYTES);
  const format = formatOfMember(answer, { name: member.name, bytes }, options);
  if (bytes.length < BULK_BYTES || !isReadInParts(format)) return undefined;

  const pieces = () => piecesOf(member.chunks(), decoderOfMember(answer, bytes, format, options));
  const context: DecodeContext = { url, quote: options.quote, columns: [] };
  const rows: Fields[][] = [];
  let text = '';
  for await (const part of documentsOf(format, await largeTextOf(pieces, BULK_BYTES), context)) {
    if (format === 'csv') rows.push(part.records(undefined)?.map((entry) => entry.fields()) ?? []);
    text += part.text;
    if (text.length >= SAMPLE_LENGTH) break;
  }
  return format === 'csv' ? tableOf(format, text, rows.flat()) : decodeJsonLines(text, context);
}
