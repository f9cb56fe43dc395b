import { decodeBuffer } from 'encoding-sniffer';

/** A file that a person saved: UTF-8, unless a byte order mark says otherwise. */
export const decodeUserText = (bytes: Buffer): string => decodeBuffer(bytes, { defaultEncoding: 'utf-8', maxBytes: 3 });
