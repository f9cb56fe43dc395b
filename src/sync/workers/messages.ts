import type { ReachedLimit } from '../../core/budget-spent.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';

export type JobOutcome =
  | { readonly result: StoredAnswer }
  | {
      readonly error: {
        readonly message: string;
        readonly isUsage: boolean;
        readonly reached?: ReachedLimit | undefined;
      };
    };

/** What a worker sends back. `requests` counts those since its last report. */
export type Report = JobOutcome & { readonly requests: number };

/** These have a number for each row, and go as base64. */
const NUMBER_LISTS = new Set(['units', 'keys', 'fingerprints']);
const PROSE = new Set(['message', 'reason', 'cut']);

export const writeJob = (job: FetchTask): string => JSON.stringify(job);
export const readJob = (text: string): FetchTask => JSON.parse(text);

export const writeReport = (report: Report, redact: (text: string) => string): string =>
  JSON.stringify(report, (key, value: unknown) => {
    if (value instanceof Float64Array)
      return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64');
    return typeof value === 'string' && PROSE.has(key) ? redact(value) : value;
  });

function numbersOf(base64: string): Float64Array {
  const numbers = new Float64Array(Buffer.byteLength(base64, 'base64') / Float64Array.BYTES_PER_ELEMENT);
  Buffer.from(numbers.buffer).write(base64, 'base64');
  return numbers;
}

export const readReport = (text: string): Report =>
  JSON.parse(text, (key, value: unknown) =>
    NUMBER_LISTS.has(key) && typeof value === 'string' ? numbersOf(value) : value,
  );
