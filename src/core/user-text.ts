import { decodeBuffer } from 'encoding-sniffer';

/** Decodes a user's file as UTF-8, unless a byte order mark names another encoding. */
export const decodeUserText = (bytes: Buffer): string => decodeBuffer(bytes, { defaultEncoding: 'utf-8', maxBytes: 3 });
