import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import type { SourceConfig } from '../../config/dataset.js';
import type { HttpAnswer } from '../http/client.js';
import { BOM_BYTES, decodeText } from './charset.js';
import { type DecodeContext, type Document, type Format, noAnswer, type Quote } from './document.js';
import { formatOf, isHtmlPage } from './format.js';
import { decodeJson } from './json.js';
import { decodeJsonLines } from './jsonl.js';
import { isGzip, isZip, type Member, unpackGzip, unpackZip } from './unpack.js';

export interface BodyOptions extends Partial<Pick<SourceConfig, 'format' | 'encoding' | 'unpack' | 'entry'>> {
  readonly maxBytes: number;
  readonly quote: Quote;
}

/** The text of an answer, or of one member of it. */
export interface Body {
  readonly format: Format;
  readonly text: string;
}

type Decoder = (text: string, context: DecodeContext) => Document;

const DECODERS: Record<Format, () => Promise<Decoder>> = {
  json: async () => decodeJson,
  jsonl: async () => decodeJsonLines,
  csv: async () => (await import('./csv.js')).decodeCsv,
  xml: async () => (await import('./xml.js')).decodeXml,
  html: async () => (await import('./html.js')).decodeHtml,
};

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
    return { format, text: decodeText(bytes, format, { stated: options.encoding, labelled }) };
  });
}

export async function decode({ format, text }: Body, context: DecodeContext): Promise<Document> {
  const start = text.trimStart().slice(0, HEAD_BYTES);
  // No lines are how JSON Lines spells no records.
  if (start === '' && format !== 'jsonl') throw noAnswer('the answer has no body');
  if (format !== 'html' && isHtmlPage(start)) {
    const [, , heading = ''] = /<(title|h1)[^>]*>([^<]+)</i.exec(start) ?? [];
    throw noAnswer(`the answer is an HTML page, not ${format.toUpperCase()}: ${context.quote(heading) || 'no title'}`);
  }
  return (await DECODERS[format]())(text, context);
}
