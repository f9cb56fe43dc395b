import { TextDecoder } from '@exodus/bytes/encoding.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { Failure } from '../../core/failure.js';
import type { BodyFormat } from './document.js';

const BOM_BYTES = 3;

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

/** Gives the text of each next bytes. With `hasMore`, a character that is not whole waits for the next call. */
export type Decoder = (bytes: Uint8Array, hasMore?: boolean) => string;

/** Strict unless the config states the charset, since replaced bytes would make different names equal. */
export function decoderFor(start: Buffer, format: BodyFormat, { stated, labelled }: Charsets): Decoder {
  const charset = getEncoding(start, {
    userEncoding: stated,
    transportLayerEncodingLabel: format.isAlwaysUtf8 ? undefined : labelled,
    defaultEncoding: 'utf-8',
    maxBytes: Math.max(BOM_BYTES, format.declarationBytes?.(start) ?? 0),
  });
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  return (bytes, hasMore = false) => {
    try {
      decoder ??= new TextDecoder(charset, { fatal: stated === undefined });
      return decoder.decode(bytes, { stream: hasMore });
    } catch {
      throw new WrongEncoding(charset);
    }
  };
}
