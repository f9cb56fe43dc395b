import { MIMEType } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import type { SourceConfig } from '../../config/dataset.js';
import { memoize } from '../../core/memoize.js';
import type { HttpAnswer } from '../http/client.js';
import { type Decoder, decoderFor } from './charset.js';
import {
  type DecodeContext,
  type Document,
  type FormatName,
  noAnswer,
  type OpenedFile,
  type Quote,
} from './document.js';
import { binaryFormatOf, FORMATS, formatOf, isHtmlPage } from './formats.js';
import { isGzip, isZip, type Member, unpackGzip, unpackZip } from './unpack.js';

export interface BodyOptions extends Partial<Pick<SourceConfig, 'format' | 'encoding' | 'unpack' | 'entry' | 'csv'>> {
  readonly maxBytes: number;
  readonly quote: Quote;
}

/** The text of an answer, or of one member of it. */
export interface Body {
  readonly format: FormatName;
  /** Empty for a binary file. */
  readonly text: string;
  readonly opened?: OpenedFile;
}

export const HEAD_BYTES = 4096;

const headOf = (bytes: Buffer) => legacyHookDecode(bytes.subarray(0, HEAD_BYTES)).trimStart();

const MOST_MEDIA_TYPES = 100;

const parseMediaType = memoize((text: string) => {
  try {
    return new MIMEType(text);
  } catch {
    return null;
  }
}, MOST_MEDIA_TYPES);

const mediaTypeOf = ({ headers }: Pick<HttpAnswer, 'headers'>) => parseMediaType(headers['content-type'] ?? '');

async function membersOf({ url, body }: HttpAnswer, options: BodyOptions): Promise<Member[]> {
  const { unpack, entry = '*', maxBytes, quote } = options;
  const name = new URL(url).pathname;
  if (isZip(body) && unpack === 'zip') return unpackZip(body, entry, maxBytes, quote);
  if (isGzip(body) && unpack === 'gzip') return [{ name, bytes: await unpackGzip(body, maxBytes) }];
  if (binaryFormatOf(body)) return [{ name, bytes: body }];
  const packing = isZip(body) ? 'zip' : isGzip(body) ? 'gzip' : null;
  if (packing) throw noAnswer(`the answer is a ${packing} file. Set \`unpack: ${packing}\``);
  // A .gz file that was sent with a content encoding arrives unpacked.
  if (unpack === 'zip' || (unpack && body.length === 0)) {
    throw noAnswer(`the answer is no ${unpack} file: ${quote(headOf(body)) || 'it is empty'}`);
  }
  return [{ name, bytes: body }];
}

/** The format of a member, by the config, the member's own marks, or the answer's labels. */
export function formatOfMember(
  answer: Pick<HttpAnswer, 'headers'>,
  { name, bytes }: Member,
  options: BodyOptions,
): FormatName {
  const stated = options.format ?? binaryFormatOf(bytes) ?? (options.csv && 'csv');
  return stated ?? formatOf(mediaTypeOf(answer)?.essence ?? '', name, headOf(bytes));
}

/** The decoder for a member that starts with these bytes. */
export const decoderOfMember = (
  answer: HttpAnswer,
  start: Buffer,
  format: FormatName,
  { encoding }: BodyOptions,
): Decoder =>
  decoderFor(start, FORMATS[format], {
    stated: encoding,
    labelled: mediaTypeOf(answer)?.params.get('charset') ?? undefined,
  });

/** Unpacks an answer, and turns its bytes into text. */
export async function bodiesOf(answer: HttpAnswer, options: BodyOptions): Promise<Body[]> {
  const bodies: Body[] = [];
  for (const member of await membersOf(answer, options)) {
    const { bytes } = member;
    const marked = binaryFormatOf(bytes);
    const format = formatOfMember(answer, member, options);
    const { binary } = FORMATS[format];
    if (marked && marked !== format)
      throw noAnswer(`the answer is ${marked.toUpperCase()}, but \`format\` is ${format}`);
    if (marked && binary)
      bodies.push({ format, text: '', opened: await binary.open(bytes, options.maxBytes, options.quote) });
    // What came in place of a binary file is a message, of which the start is enough.
    else if (binary) bodies.push({ format, text: headOf(bytes) });
    else bodies.push({ format, text: decoderOfMember(answer, bytes, format, options)(bytes) });
  }
  return bodies;
}

/** Throws a retryable `Failure` for a text that is empty or an error page. Its start is enough. */
export function requireData({ format, text }: Body, context: DecodeContext): void {
  const { mayBeEmpty, isWebPage } = FORMATS[format];
  const start = text.trimStart().slice(0, HEAD_BYTES);

  if (start === '' && !mayBeEmpty) {
    const fix = context.csv?.columns ? '. If that means no records, set `empty: { path: ".", equals: "" }`' : '';
    throw noAnswer(`the answer has no body${fix}`);
  }
  if (!isWebPage && isHtmlPage(start)) {
    const [, , heading = ''] = /<(title|h1)[^>]*>([^<]+)</i.exec(start) ?? [];
    throw noAnswer(`the answer is an HTML page, not ${format.toUpperCase()}: ${context.quote(heading) || 'no title'}`);
  }
}

/** Parses a body. Throws a retryable `Failure` if it is empty, an error page, or not in its format. */
export function decode(body: Body, context: DecodeContext): Document {
  if (body.opened) return body.opened(context);
  requireData(body, context);
  return FORMATS[body.format].decode(body.text, context);
}
