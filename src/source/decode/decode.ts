import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import type { SourceConfig } from '../../config/dataset.js';
import type { HttpAnswer } from '../http/client.js';
import { BOM_BYTES, decodeText } from './charset.js';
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

const HEAD_BYTES = 4096;

const headOf = (bytes: Buffer) =>
  decodeBuffer(bytes.subarray(0, HEAD_BYTES), { defaultEncoding: 'utf-8', maxBytes: BOM_BYTES }).trimStart();

function mediaTypeOf(answer: HttpAnswer): MIMEType | undefined {
  try {
    return new MIMEType(answer.headers['content-type'] ?? '');
  } catch {
    return undefined;
  }
}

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

/** Unpacks an answer, and turns its bytes into text. */
export async function bodiesOf(answer: HttpAnswer, options: BodyOptions): Promise<Body[]> {
  const type = mediaTypeOf(answer);
  const labelled = type?.params.get('charset') ?? undefined;
  const bodies: Body[] = [];
  for (const { name, bytes } of await membersOf(answer, options)) {
    const marked = binaryFormatOf(bytes);
    const format =
      options.format ?? marked ?? (options.csv ? 'csv' : formatOf(type?.essence ?? '', name, headOf(bytes)));
    const { binary } = FORMATS[format];
    if (marked && marked !== format)
      throw noAnswer(`the answer is ${marked.toUpperCase()}, but \`format\` is ${format}`);
    if (marked && binary)
      bodies.push({ format, text: '', opened: await binary.open(bytes, options.maxBytes, options.quote) });
    // What came in place of a binary file is a message, of which the start is enough.
    else if (binary) bodies.push({ format, text: headOf(bytes) });
    else bodies.push({ format, text: decodeText(bytes, FORMATS[format], { stated: options.encoding, labelled }) });
  }
  return bodies;
}

/** Parses a body. Throws a retryable `Failure` if it is empty, an error page, or not in its format. */
export function decode({ format, text, opened }: Body, context: DecodeContext): Document {
  if (opened) return opened(context);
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
  return FORMATS[format].decode(text, context);
}
