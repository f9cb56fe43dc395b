import type { Warning } from '../core/events.js';

export interface ProbeResult {
  readonly requests: number;
  readonly sources: readonly {
    readonly name: string;
    /** Null where none was found. */
    readonly row_cap: number | null;
    readonly byte_cap: number | null;
    readonly max_span_days: number | null;
    /** Each request, narrowest first. `rows` is null where it failed. */
    readonly tried: readonly { readonly days: number; readonly rows: number | null; readonly note: string }[];
    /** Why the limits could not be made out. */
    readonly problem: string | null;
  }[];
}

export interface LagResult {
  readonly lookback_days: number;
  readonly sources: readonly {
    readonly name: string;
    readonly samples: number;
    /** Null without samples. */
    readonly p50_days: number | null;
    readonly p90_days: number | null;
    readonly p99_days: number | null;
    readonly max_days: number | null;
    readonly lookback_days: number;
    /** Both ends included. */
    readonly histogram: readonly { readonly from_days: number; readonly to_days: number; readonly records: number }[];
  }[];
}

/** Some time in which a source counts another number of rows than are stored. It is as narrow as could be made out. */
export interface CountDifference {
  readonly source: string;
  readonly partition: string | null;
  readonly start: string;
  readonly end: string;
  readonly expected: number;
  readonly actual: number;
}

/** Stored rows against a source's own count, month by month. */
export interface SourceVerification {
  readonly ok: boolean;
  readonly checks: readonly {
    readonly source: string;
    readonly partition: string | null;
    /** `2019-05`, or null for a catalogue. */
    readonly period: string | null;
    readonly start: string | null;
    readonly end: string | null;
    /** Null where the source gave no number; `note` says why. */
    readonly expected: number | null;
    readonly actual: number;
    readonly ok: boolean;
    readonly note: string | null;
    /** The days in which the counts differ. */
    readonly differences?: readonly CountDifference[];
  }[];
  readonly warnings: readonly Warning[];
}
