import type { Pagination } from '../../config/dataset.js';

/** Pages differ by less than this where a source only hides or promotes a few rows. */
const CHANGE = 1.5;

export interface Drift {
  readonly message: string;
  /** Rows lie between two of the pages. */
  readonly skips: boolean;
}

/** When numbered pages grow, the next number starts further on, and the rows before it are never served. */
export function hasGrown({ type }: Pagination, sizes: readonly number[]): boolean {
  if (type !== 'page') return false;
  const largest = Math.max(0, ...sizes.slice(0, -1));
  return largest > 0 && (sizes.at(-1) ?? 0) >= largest * CHANGE;
}

/** What the sizes of a walk's pages say against the config, or against each other. */
export function driftOf({ type, step }: Pagination, sizes: readonly number[]): Drift | null {
  const filled = sizes.filter((size) => size > 0);
  // The last page is as short as it happens to be.
  const full = filled.slice(0, -1);
  if (type === 'offset' && step !== undefined) {
    const odd = full.find((size) => size !== step) ?? filled.find((size) => size > step);
    if (odd === undefined) return null;
    return { message: `a page had ${odd} rows where \`step\` is ${step}. The offset follows the rows`, skips: false };
  }
  if (type !== 'page' || full.length === 0) return null;
  const [least, most] = [Math.min(...full), Math.max(...filled)];
  if (step !== undefined && least < step) {
    return { message: `a page had ${least} rows where \`step\` is ${step}. Use \`type: offset\``, skips: true };
  }
  return most >= least * CHANGE ? { message: `pages had from ${least} to ${most} rows`, skips: false } : null;
}
