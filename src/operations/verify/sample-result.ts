import type { Warning } from '../../core/events.js';
import type { AuditSample } from '../../history/audit-sample.js';

export interface SampleOptions {
  /** Ask again for this many days, drawn at random, and compare their rows with those that are stored. */
  readonly sample: number;
  /** Repeats the draw that reported this seed. */
  readonly seed?: number | undefined;
}

/** The stored rows of some days against what their sources serve today. */
export interface SampleVerification {
  readonly ok: boolean;
  readonly sample: AuditSample;
  readonly warnings: readonly Warning[];
}
