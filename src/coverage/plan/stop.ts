import type { Observations } from '../judge/observations.js';

/** Why a source is left alone for the rest of the run. */
export interface StopReason {
  readonly code: string;
  readonly outcome: 'failed' | 'blocked';
  readonly reason: string;
}

export const NO_RECORDS: StopReason = {
  code: 'no_records',
  outcome: 'failed',
  reason:
    'no records: no answer had a row dated inside its window, so the empty ones prove nothing. Check the config with `backfill preview`',
};

export const NO_EVIDENCE: StopReason = {
  code: 'no_evidence',
  outcome: 'failed',
  reason:
    'window after window could not be shown to be whole. See `backfill probe`, and add a `total` or `count` if the source has one',
};

export const IGNORES_DATES: StopReason = {
  code: 'dates_ignored',
  outcome: 'failed',
  reason:
    'rows are dated outside the window: the source ignores {from} and {to}, or `time` is not the field that it filters on',
};

export const BLANK_SOURCE: StopReason = {
  code: 'blank_source',
  outcome: 'failed',
  reason: 'the source answers empty for time that is known to have rows',
};

/** Why units that are known to have rows come back empty. */
export function blankSource({ edges, maxima }: Readonly<Observations>): StopReason {
  if (maxima.withRows === 0 || (edges.first && edges.last)) return BLANK_SOURCE;
  const [bound, key] = edges.last ? ['from', 'start'] : ['to', 'end'];
  const reason = `the source has gone blank, or reads {${bound}} as exclusive: if so, set \`window.${key}: exclusive\``;
  return { code: 'exclusive_bound', outcome: 'failed', reason };
}
