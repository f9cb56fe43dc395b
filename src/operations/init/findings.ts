import { escapeVariables } from '../../config/environment.js';
import type { Path } from '../../config/schema.js';
import { isFields } from '../../records/value.js';

/** A guess that the answers did not settle. `about` is the config key beside which it is written. */
export interface Doubt {
  readonly about: string;
  readonly text: string;
}

/** A part of a config, with what is unsure about it. */
export interface Guess<T> {
  readonly value: T;
  readonly doubts: readonly Doubt[];
}

export const A_RUN_STOPS = 'A run stops until you replace its TODO.';

export const OFFER_MODULE = 'If no config can describe the source, start from code with `backfill init --module`.';

export const sure = <T>(value: T): Guess<T> => ({ value, doubts: [] });
export const unsure = <T>(value: T, about: string, text: string): Guess<T> => ({ value, doubts: [{ about, text }] });

export interface WindowKeys {
  readonly format: string;
  readonly unit?: 'year' | 'month' | 'day' | 'minute' | 'second';
  readonly start?: 'inclusive' | 'exclusive';
  readonly end?: 'inclusive' | 'exclusive' | 'open';
}

export interface PaginationKeys {
  readonly type: 'page' | 'offset' | 'cursor' | 'next_link';
  readonly start?: number;
  readonly next?: Path;
  readonly has_next?: string;
  readonly first_cursor?: string;
  readonly next_url_template?: string;
  readonly max_pages?: number;
}

/** Escapes `${…}` in every string of a value, since names and paths from the source must not expand as variables. */
export function asText<T>(value: T): T {
  if (typeof value === 'string') return escapeVariables(value) as T;
  if (Array.isArray(value)) return value.map(asText) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asText(item)])) as T;
}
