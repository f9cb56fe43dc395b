import { NOMINAL_LENGTH, UNITS, type Unit } from '../core/grid.js';
import type { Refuse } from './check-origin.js';

interface WrittenWindow {
  readonly unit: Unit;
  readonly end: string;
  readonly max: number;
  readonly step?: number | undefined;
  readonly split_by?: unknown;
}

/** Checks `end: open` and `step`. Where `step` is no whole number of units, the unit becomes one that divides it. */
export function resolveWindow<Window extends WrittenWindow>(
  window: Window,
  request: { readonly isArchive: boolean; readonly usesTo: boolean },
  refuse: Refuse,
): Window {
  const { end, step } = window;
  if (end === 'open') {
    if (!request.isArchive) refuse(['window', 'end'], 'open needs {from} in the request');
    if (request.usesTo) refuse(['window', 'end'], 'open is for a request without {to}. Take out one of them');
    if (window.split_by) refuse(['window', 'split_by'], 'cannot go with `end: open`. Use `partitions`');
  }
  if (step === undefined) return window;
  if (!request.isArchive) refuse(['window', 'step'], 'needs {from} in the request');
  if (step > window.max) refuse(['window', 'step'], 'is longer than `window.max`. Raise that');
  // Months and years differ in length, so no step is a multiple of them.
  const longest = Math.min(NOMINAL_LENGTH[window.unit], NOMINAL_LENGTH.day);
  const unit =
    UNITS.find((each) => NOMINAL_LENGTH[each] <= longest && step % NOMINAL_LENGTH[each] === 0) ??
    refuse(['window', 'step'], 'must be a whole number of seconds');
  return { ...window, unit };
}
