import { missingCount } from '../judge/answer.js';
import { formatDuration } from '../model/duration.js';
import type { Warning } from '../model/events.js';
import { NOMINAL_LENGTH, toTime } from '../model/grid.js';
import { describeSpan } from '../model/period.js';
import type { Span } from '../model/span.js';
import type { Walk } from '../plan/walk.js';
import { tightestLimit } from '../plan/width.js';
import { labelOf, type Stream } from './stream.js';

/** What a walk found out about its source, for the summary. */
export function warningsOf({ docket, planner, stopped }: Walk, stream: Stream, zone: string): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, text: string) =>
    warnings.push({ code, subject: labelOf(stream), message: `${labelOf(stream)}: ${text}` });
  const spell = (window: Span) => describeSpan(toTime(stream.grid, window), zone);
  const { cap } = docket.limits;
  const { era, terms } = docket.dossier;

  const round = docket.alarms.get('round_count');
  if (round)
    warn(
      'round_count',
      `an answer of exactly ${round.rows} rows (${spell(round.span)}) proved to be cut, so windows were narrowed`,
    );
  else if (cap && terms.declaredCap === null && cap.cuts.some(({ cut }) => !cut) && cap.cuts.length > 1) {
    const size =
      cap.alike === 'bytes'
        ? `about ${Math.round(era.bytes / 1024)} KB`
        : `${cap.alike ? '' : 'up to '}${era.rows} rows`;
    warn('row_cap', `answers are cut at ${size}, so windows were narrowed`);
  }
  const wide = docket.alarms.get('wider_returned_fewer');
  if (wide) {
    const lack = wide.saidShort ?? `${wide.rows} rows, lacking ${missingCount(wide)} that other windows hold`;
    warn('wider_returned_fewer', `the window ${spell(wide.span)} had ${lack}, so windows were narrowed`);
  }
  const limit = tightestLimit(planner.situation());
  if (limit?.kind === 'fails' && limit.good > 0 && !stopped) {
    warn(
      'span_limit',
      `windows of ${formatDuration(limit.bad * NOMINAL_LENGTH[stream.grid.unit])} failed, and narrower ones did not`,
    );
  }
  if (stopped) warn(stopped.code, `asked nothing more after this: ${stopped.reason}`);
  return warnings;
}
