import { didYouMean } from '../config/problem.js';
import { UsageError } from '../core/errors.js';
import type { Warning } from '../core/events.js';
import { WARNING_CODES } from '../core/warning-codes.js';

/** The warnings that make a run incomplete without being named. */
const ALWAYS_FAILING = ['field_unusable'];

export function checkFailOn(codes: readonly string[] = []): void {
  const unknown = codes.find((code) => !WARNING_CODES.includes(code));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, WARNING_CODES) || ` The codes are ${WARNING_CODES.join(', ')}.`;
  throw new UsageError(`--fail-on: no warning has the code "${unknown}".${hint}`);
}

/** The codes of those warnings that make a run incomplete. */
export const failingCodes = (warnings: readonly Warning[], named: readonly string[] = []): string[] =>
  [...new Set([...ALWAYS_FAILING, ...named])].filter((code) => warnings.some((warning) => warning.code === code));
