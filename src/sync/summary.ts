import type { Warning } from '../core/events.js';

export interface Gap {
  readonly source: string;
  readonly partition: string | null;
  /** Half-open ISO instants. Both null for a catalogue. */
  readonly start: string | null;
  readonly end: string | null;
  readonly outcome: 'failed' | 'blocked' | 'truncated' | 'not_tried';
  readonly reason: string;
}

export type AdviceKey =
  | 'pagination.max_pages'
  | 'window.unit'
  | 'window.split_by'
  | 'window.row_cap'
  | 'partitions'
  | 'total_is'
  | 'count'
  | 'since'
  | 'sources';

/** Gaps of one source that asking again is unlikely to close. */
export interface Advice extends Pick<Gap, 'source' | 'start' | 'end'> {
  readonly code: 'cut_short' | 'total_offset' | 'out_of_reach';
  /** The keys of the source's config that can close them. */
  readonly keys: readonly AdviceKey[];
  /** The `--partition` values that the command was limited to, if any. */
  readonly partition?: readonly string[];
}

/** The number of rows that a source says it has. Null where it gave none. */
export interface SourceTotal {
  readonly name: string;
  readonly total: number | null;
  /** For a source with partitions, each one that gave a total. */
  readonly partitions?: readonly { readonly partition: string; readonly total: number }[];
}

/** The limit that ended a run before its work was done. */
export interface SpentBudget {
  readonly limit: 'max_requests' | 'max_time' | 'quota';
  /** An estimate of the requests that the rest of the work takes. */
  readonly requests_needed: number;
  /** When the quota is whole again. Null where the next run can start at once. */
  readonly come_back: string | null;
  /** Set where the run proved nothing: the budget is too small, and a run needs at least this many requests. */
  readonly least_requests: number | null;
}

/** How a run, or `gaps`, ended. This is its `--json` output. */
export interface Summary {
  readonly dataset: string;
  /** False means exit 3. */
  readonly complete: boolean;
  /** In a project: why the dataset could not run. */
  readonly error?: string;
  readonly range: { readonly start: string; readonly end: string } | null;
  readonly requests: number;
  readonly windows: Readonly<Record<'complete' | 'truncated' | 'failed' | 'blocked', number>>;
  readonly records: Readonly<Record<'new' | 'unchanged' | 'amended' | 'withdrawn', number>>;
  /** How many complete windows rest on each kind of evidence. */
  readonly evidence: Readonly<Record<string, number>>;
  readonly sources: readonly SourceTotal[];
  readonly gaps: readonly Gap[];
  /** Time that an earlier run covers, and that this run did not get complete or had no budget left for. */
  readonly unconfirmed: readonly Gap[];
  /** Gaps that the user has accepted, with the user's reason. */
  readonly accepted: readonly Gap[];
  readonly warnings: readonly Warning[];
  /** Only where the run spent its budget. It is then incomplete, even without gaps. */
  readonly budget?: SpentBudget;
  /** The codes of the warnings that made the run incomplete. */
  readonly failed_on?: readonly string[];
  /** What to change before `repair` can work. */
  readonly advice: readonly Advice[];
  /** The commands that repair what is lacking, such as `backfill gaps`. */
  readonly repair: readonly string[];
}

/** What `--dry-run` would ask for. */
export interface Plan {
  readonly dataset: string;
  readonly windows: readonly Pick<Gap, 'source' | 'partition' | 'start' | 'end'>[];
  /** `seconds` is the least that the configured pace allows. */
  readonly estimate?: { readonly requests: number; readonly seconds: number };
}
