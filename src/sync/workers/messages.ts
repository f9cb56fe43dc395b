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

const NUMBER_LISTS = new Set(['units', 'keys']);
const PROSE = new Set(['message', 'reason', 'cut']);

export const writeJob = (job: FetchTask): string => JSON.stringify(job);
export const readJob = (text: string): FetchTask => JSON.parse(text);

export const writeReport = (report: Report, redact: (text: string) => string): string =>
  JSON.stringify(report, (key, value: unknown) => {
    if (value instanceof Float64Array) return [...value];
    return typeof value === 'string' && PROSE.has(key) ? redact(value) : value;
  });

export const readReport = (text: string): Report =>
  JSON.parse(text, (key, value: unknown) =>
    NUMBER_LISTS.has(key) && Array.isArray(value) ? Float64Array.from(value) : value,
  );
