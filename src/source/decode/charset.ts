import { TextDecoder } from '@exodus/bytes/encoding.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { Failure } from '../../core/failure.js';
import type { Format } from './document.js';

export const BOM_BYTES = 3;
const HTML_HEAD_BYTES = 16_384;

/** Bytes that are no text in the charset that applies. They may be an error page, so asking again may help. */
export class WrongEncoding extends Failure {
  constructor(charset: string) {
    const fix = 'Set `encoding` to the charset that the source uses, such as windows-1252';
    super('failed', `the answer is not valid ${charset}. ${fix}`, { retryable: true });
  }
}

interface Charsets {
  /** The config's `encoding`. */
  readonly stated: string | undefined;
  /** The content type's. */
  readonly labelled: string | undefined;
}

/** How far into a body its own declaration can stand. Further on, <meta charset> is somebody's data. */
function declarationBytes(bytes: Buffer, format: Format): number {
  if (format === 'html') return HTML_HEAD_BYTES;
  return format === 'xml' ? Math.max(BOM_BYTES, bytes.indexOf('>') + 1) : BOM_BYTES;
}

/** Strict unless the config states the charset, since replaced bytes would make different names equal. */
export function decodeText(bytes: Buffer, format: Format, { stated, labelled }: Charsets): string {
  const charset = getEncoding(bytes, {
    userEncoding: stated,
    // JSON is UTF-8 whatever its label (RFC 8259, 8.1 and 11).
    transportLayerEncodingLabel: format === 'json' || format === 'jsonl' ? undefined : labelled,
    defaultEncoding: 'utf-8',
    maxBytes: declarationBytes(bytes, format),
  });
  try {
    return new TextDecoder(charset, { fatal: stated === undefined }).decode(bytes);
  } catch {
    throw new WrongEncoding(charset);
  }
}
