import { UsageError } from '../../core/errors.js';

/** A request as the user gave it, secrets included. */
export interface Pasted {
  readonly url: URL;
  readonly method: 'GET' | 'POST';
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly body?: string | undefined;
  /** `user:password`. */
  readonly login?: string | undefined;
}

/** Parses a pasted URL. The error does not quote the text, which may hold a token. */
export function readUrl(text: string): URL {
  const bare = text.trim().replace(/^(["'<])(.*)["'>]$/s, '$2');
  const url = /^https?:\/\/[^/]/i.test(bare) ? URL.parse(bare) : null;
  if (url) return url;
  throw new UsageError(
    /^curl\b/i.test(bare)
      ? 'That is a curl command, not a URL. Save it in a file and run `backfill init --curl FILE`.'
      : 'That is not a URL, and no file has that name. Give a URL that starts with http:// or https://, in quotes, or a preset with --preset.',
  );
}

export const pastedUrl = (text: string): Pasted => ({ url: readUrl(text), method: 'GET', headers: [] });
