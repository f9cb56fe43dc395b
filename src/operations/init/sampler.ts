import { Failure } from '../../core/failure.js';
import type { Entry } from '../../records/entry.js';
import type { Value } from '../../records/value.js';
import { stringifyJson } from '../../records/write-json.js';
import type { Asker, TrialAnswer, TrialRequest } from './asker.js';
import { type Column, joinedValues } from './columns.js';
import type { PaginationKeys } from './findings.js';
import { envelopeOf } from './guess-list.js';
import type { ParsedRequest, RequestPart, Slot } from './request.js';

/** An answer, read as a list of records. */
export interface Sample extends TrialAnswer {
  readonly entries: readonly Entry[];
  /** Equal for the same record in two answers. */
  readonly ids: readonly string[];
  readonly envelope: ReadonlyMap<string, Value>;
}

/** Null where the source refuses the question, or has no record for it. */
export type Sampler = (question: TrialRequest) => Promise<Sample | null>;

/** `steady` are the columns that do not change with the request. */
export function sampleOf(look: TrialAnswer, records: string | undefined, steady: readonly Column[]): Sample {
  const entries = look.document.records(records) ?? [];
  const idOf = (entry: Entry) => (steady.length > 0 ? joinedValues(entry, steady) : stringifyJson(entry.raw()));
  return { ...look, entries, ids: entries.map(idOf), envelope: envelopeOf(look.document, records) };
}

export const createSampler =
  (asker: Asker, first: TrialAnswer, records: string | undefined, steady: readonly Column[]): Sampler =>
  async (question) => {
    const look = await asker.attempt(question);
    // JSON Lines of one line looks like JSON.
    const formats = first.document.format === 'jsonl' ? ['json', 'jsonl'] : [first.document.format];
    if (look instanceof Failure || !formats.includes(look.document.format)) return null;
    const sample = sampleOf(look, records, steady);
    return sample.entries.length > 0 ? sample : null;
  };

/** The share of `later` that `earlier` has too. */
function sharedPart(earlier: Sample, later: Sample): number {
  const known = new Set(earlier.ids);
  return later.ids.filter((id) => known.has(id)).length / later.ids.length;
}

/** A list that grows, or has promoted rows, repeats a few on its next page. */
export const isNextPage = (first: Sample, second: Sample | null): second is Sample =>
  second !== null && sharedPart(first, second) < 0.5;

export const isSame = (a: Sample, b: Sample | null): boolean =>
  b !== null && a.ids[0] === b.ids[0] && sharedPart(a, b) > 0.9;

export interface Paging {
  readonly slots: readonly Slot[];
  readonly pagination: PaginationKeys | undefined;
  /** The first page, and the second where one was seen, which proves the pattern. */
  readonly pages: readonly [Sample, Sample?];
  /** The number has a name that says nothing of paging. */
  readonly isByBehaviour?: boolean;
}

export interface PagingTrial {
  readonly request: ParsedRequest;
  /** The parts of the request that hold no secret. */
  readonly parts: readonly RequestPart[];
  readonly records: string | undefined;
  readonly columns: readonly Column[];
  readonly sample: Sampler;
}
