import { sum } from 'd3-array';
import { createGrid, toTime } from '../../core/grid.js';
import { hull, intersection, type Span, subtract, union, widthOf } from '../../core/span.js';
import type { Gap } from '../../sync/summary.js';
import { spanOf } from './gap-text.js';

/** The worst first. Where partitions differ, the worst of them is shown. */
export const STATES = ['blocked', 'failed', 'truncated', 'not_tried', 'accepted', 'provisional', 'complete'] as const;
export type State = (typeof STATES)[number];

export const isGap = (state: State): boolean => state !== 'complete' && state !== 'provisional';

export interface Stretch extends Span {
  readonly state: State;
}

/** One source's time as disjoint stretches, in order. */
export function stretchesOf(
  complete: readonly Span[],
  gaps: readonly Gap[],
  accepted: readonly Gap[],
  provisional: readonly Span[] = [],
): Stretch[] {
  const spansIn = (state: State): readonly Span[] => {
    if (state === 'complete') return complete;
    if (state === 'provisional') return provisional;
    const listed = state === 'accepted' ? accepted : gaps.filter(({ outcome }) => outcome === state);
    return listed.flatMap((gap) => spanOf(gap) ?? []);
  };
  const stretches: Stretch[] = [];
  for (const state of STATES) {
    for (const span of subtract(union(spansIn(state)), stretches)) stretches.push({ ...span, state });
  }
  return stretches.sort((a, b) => a.start - b.start);
}

export interface Year extends Span {
  readonly year: number;
  readonly stretches: readonly Stretch[];
}

export function byYear(stretches: readonly Stretch[], zone: string): Year[] {
  const all = hull(stretches);
  if (!all) return [];
  const grid = createGrid('year', zone);
  const first = grid.indexOf(all.start);
  return Array.from({ length: grid.indexOf(all.end - 1) - first + 1 }, (_, offset) => {
    const span = toTime(grid, { start: first + offset, end: first + offset + 1 });
    const inside = stretches.flatMap((stretch) => {
      const part = intersection(stretch, span);
      return part ? { ...part, state: stretch.state } : [];
    });
    return { ...span, year: 1970 + first + offset, stretches: inside };
  });
}

/** Rounded down, so that 100% means all. Provisional time does not count as complete. */
export function completeShare(stretches: readonly Stretch[]): string {
  const complete = stretches.filter(({ state }) => state === 'complete');
  if (stretches.length === 0) return '';
  return `${Math.floor((1000 * sum(complete, widthOf)) / sum(stretches, widthOf)) / 10}%`;
}
