import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import type { SourceConfig } from '../../config/dataset.js';
import type { HttpAnswer } from '../http/client.js';
import { BOM_BYTES, decodeText } from './charset.js';
import { type DecodeContext, type Document, type FormatName, noAnswer, type Quote } from './document.js';
import { FORMATS, formatOf, isHtmlPage } from './formats.js';
import { isGzip, isZip, type Member, unpackGzip, unpackZip } from './unpack.js';

export interface BodyOptions extends Partial<Pick<SourceConfig, 'format' | 'encoding' | 'unpack' | 'entry'>> {
  readonly maxBytes: number;
  readonly quote: Quote;
}

/** The text of an answer, or of one member of it. */
export interface Body {
  readonly format: FormatName;
  readonly text: string;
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
  return (await membersOf(answer, options)).map(({ name, bytes }) => {
    const format = options.format ?? formatOf(type?.essence ?? '', name, headOf(bytes));
    const labelled = type?.params.get('charset') ?? undefined;
    return { format, text: decodeText(bytes, FORMATS[format], { stated: options.encoding, labelled }) };
  });
}

/** Parses a body. Throws a retryable `Failure` if it is empty, an error page, or not in its format. */
export function decode({ format, text }: Body, context: DecodeContext): Document {
  const { mayBeEmpty, isWebPage } = FORMATS[format];
  const start = text.trimStart().slice(0, HEAD_BYTES);

  if (start === '' && !mayBeEmpty) throw noAnswer('the answer has no body');
  if (!isWebPage && isHtmlPage(start)) {
    const [, , heading = ''] = /<(title|h1)[^>]*>([^<]+)</i.exec(start) ?? [];
    throw noAnswer(`the answer is an HTML page, not ${format.toUpperCase()}: ${context.quote(heading) || 'no title'}`);
  }
  return FORMATS[format].decode(text, context);
}
