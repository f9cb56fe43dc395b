import { TextDecoder } from '@exodus/bytes/encoding.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { Failure } from '../../core/failure.js';
import type { BodyFormat } from './document.js';

export const BOM_BYTES = 3;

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

/** Strict unless the config states the charset, since replaced bytes would make different names equal. */
export function decodeText(bytes: Buffer, format: BodyFormat, { stated, labelled }: Charsets): string {
  const charset = getEncoding(bytes, {
    userEncoding: stated,

    transportLayerEncodingLabel: format.isAlwaysUtf8 ? undefined : labelled,
    defaultEncoding: 'utf-8',
    maxBytes: Math.max(BOM_BYTES, format.declarationBytes?.(bytes) ?? 0),
  });
  try {
    return new TextDecoder(charset, { fatal: stated === undefined }).decode(bytes);
  } catch {
    throw new WrongEncoding(charset);
  }
}
