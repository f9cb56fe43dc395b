// Which partitions of an update can be cleared together.
import { toUnits } from '../../core/grid.js';
import type { Learned } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { widerWindow } from '../../coverage/judge/shared-evidence.js';
import { unitsInDay, unitsOfLife, widestWindow } from '../stream.js';
import type { StreamPlan } from './strategy.js';

/** With fewer partitions, shared evidence would save next to nothing. */
const LEAST_SHARERS = 5;

/** A partition whose wanted time fits one window, with room for a wider one around it. */
export interface Sharer {
  readonly plan: StreamPlan;
  /** In grid units. */
  readonly span: Span;
  readonly wider: Span;
}

/** Null for a partition that needs a scan of its own. */
function sharerOf(plan: StreamPlan, learned: Learned, now: number): Sharer | null {
  const { stream, ledger, wanted } = plan;
  const { source, grid } = stream;
  if (wanted.length !== 1 || learned.totalExcess !== undefined) return null;
  if (!ledger.some(({ outcome, rows }) => outcome === 'complete' && rows > 0)) return null;
  const span = toUnits(grid, wanted[0] as Span);
  const earliest = unitsOfLife(stream, now).start;
  const wider = widerWindow(span, widestWindow(source, learned.maxSpan), earliest, unitsInDay(source));
  return wider && { plan, span, wider };
}

export function sharersOf(plans: readonly StreamPlan[], learned: Learned, now: number): Sharer[] {
  const sharers = plans.flatMap((plan) => sharerOf(plan, learned, now) ?? []);
  return sharers.length < LEAST_SHARERS ? [] : sharers;
}
