import type { SourceConfig } from '../../config/dataset.js';
import { type FunctionName, placeOfError, placeOfFunction } from '../../config/module-file.js';
import { BudgetSpent } from '../../core/budget-spent.js';
import { formatDuration } from '../../core/duration.js';
import { messageOf, UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { TimeLimitError } from '../../core/time-limit.js';

const LONGEST_MESSAGE = 300;

type Redact = (text: string) => string;

/** The failure of a window whose code threw or ran out of time. What our own client threw stays as it is. */
export function failureOf(source: SourceConfig, name: FunctionName, error: unknown, redact: Redact): Error {
  if (error instanceof Failure || error instanceof UsageError || error instanceof BudgetSpent) return error;
  if (error instanceof TimeLimitError) {
    const limit = formatDuration(source.http.timeout);
    const message = `\`${name}\` timed out (${placeOfFunction(source, name)}): http.timeout is ${limit}`;
    return new Failure(name === 'fetch' ? 'timeout' : 'failed', message);
  }
  const place = placeOfError(source, error) ?? placeOfFunction(source, name);
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : '';
  const said = redact(messageOf((error as { message?: unknown } | null)?.message ?? error) + cause);
  const line = said.replace(/[\s\p{Cc}]+/gu, ' ').slice(0, LONGEST_MESSAGE);
  return new Failure('failed', `\`${name}\` threw (${place}): ${line.trim()}`);
}

export const wrongShape = (source: SourceConfig, name: FunctionName, given: string, expected: string): UsageError =>
  new UsageError(`${placeOfFunction(source, name)}: \`${name}\` gave ${given}. It must give ${expected}.`);

/** Names the kind of a value and never its content, which may be a secret. */
export function kindOf(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (typeof value !== 'object') return typeof value === 'string' ? 'a text' : `a ${typeof value}`;
  return isRecord(value) ? 'an object' : `a ${Object.prototype.toString.call(value).slice('[object '.length, -1)}`;
}

/** An object with fields. A promise, a map, a date or a response has none that JSON would show. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';
