import type { Span } from '../core/span.js';

export type VersionState = 'waiting' | 'current' | 'replaced' | 'withdrawn' | 'hidden';
export type Change = 'new' | 'amended';

/** An answer of this stream lacked the row, and none has held it since. */
export interface Miss {
  readonly stream: number;
  readonly answer: number;
}

/** A stored row, as settling sees it. Times other than `at` are the dataset's stamps. */
export interface Version {
  readonly id: number;
  readonly source: number;
  readonly keyHash: string;
  readonly rowHash: string;
  readonly streams: readonly number[];
  readonly at: number | null;
  /** The window that brought it. */
  readonly cameIn: Span | null;
  readonly seenAt: number;
  /** When the run that brought it began. */
  readonly runStartedAt: number;
  /** Its source no longer serves it. */
  readonly gone: boolean;
  readonly deleted: boolean;
  /** The user withdrew it, although its source still served it. */
  readonly retired?: boolean;
  readonly state: VersionState;
  readonly recordId: number | null;
  readonly firstSeen: number | null;
  readonly validFrom: number | null;
  readonly misses: readonly Miss[];
}
