import { formatDuration } from '../core/duration.js';
import type { Warning } from '../core/events.js';
import { toTime } from '../core/grid.js';
import { describeSpan } from '../core/period.js';
import type { Span } from '../core/span.js';
import { missingCount } from '../coverage/judge/answer.js';
import type { RangeScan } from '../coverage/plan/range-scan.js';
import { tightestLimit } from '../coverage/plan/width.js';
import { labelOf, type Stream } from './stream.js';

/** The warnings about the limits that a scan found in its source. */
export function warningsOf({ state, planner, stopped }: RangeScan, stream: Stream, zone: string): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, text: string) =>
    warnings.push({ code, subject: labelOf(stream), message: `${labelOf(stream)}: ${text}` });
  const spell = (window: Span) => describeSpan(toTime(stream.grid, window), zone);
  const { cap } = state.limits;
  const { maxima, known } = state.observations;

  const round = state.limitSigns.get('round_count');
  if (round)
    warn(
      'round_count',
      `an answer of exactly ${round.rows} rows (${spell(round.span)}) proved to be cut, so windows were narrowed`,
    );
  else if (cap && known.declaredCap === null && cap.cuts.some(({ cut }) => !cut) && cap.cuts.length > 1) {
    const size =
      cap.alike === 'bytes'
        ? `about ${Math.round(maxima.bytes / 1024)} KB`
        : `${cap.alike ? '' : 'up to '}${maxima.rows} rows`;
    warn('row_cap', `answers are cut at ${size}, so windows were narrowed`);
  }
  const wide = state.limitSigns.get('wider_returned_fewer');
  if (wide) {
    const lack = wide.saidShort ?? `${wide.rows} rows, lacking ${missingCount(wide)} that other windows hold`;
    warn('wider_returned_fewer', `the window ${spell(wide.span)} had ${lack}, so windows were narrowed`);
  }
  const limit = tightestLimit(planner.facts());
  if (limit?.kind === 'fails' && limit.good > 0 && !stopped) {
    warn(
      'span_limit',
      `windows of ${formatDuration(limit.bad * stream.grid.length)} failed, and narrower ones did not`,
    );
  }
  if (stopped) warn(stopped.code, `asked nothing more after this: ${stopped.reason}`);
  return warnings;
}
