import { max } from 'd3-array';
import { type Judgement, provenBy } from '../core/ledger.js';
import { isRound, LEAST_CAP } from './judge/answer.js';
import type { SourceClaims } from './judge/digest.js';

/** The one answer of a feed or a catalogue, which cannot be split and is read from its first page on. */
export interface Listing extends SourceClaims {
  readonly rows: number;
  readonly distinct: number;
  readonly pageSizes: readonly number[];
  readonly end: {
    readonly kind: 'natural' | 'doubtful' | 'chosen' | 'limit' | 'failure';
    readonly reason: string;
    /** How the pages ended, where the source did not say that a page was the last. */
    readonly sign?: 'empty_page' | 'refusal' | 'redirect' | 'repeat';
    /** Hashes of the words that only the empty page had. */
    readonly words?: readonly string[];
  };
}

/** The verdict on a catalogue that has rows. Its evidence is the end of its pages, and its total where it has one. */
export function judgeCatalogue(listing: Listing, declaredCap: number | undefined): Judgement {
  const { cut, total, rows, distinct, copies, end } = listing;
  const short = (evidence: string) => ({ outcome: 'truncated' as const, evidence });
  const figures = `${distinct} rows; ${end.reason}`;
  if (cut) return short(cut);
  if (end.kind === 'chosen') return provenBy(['max_pages'], figures);
  if (total !== null && distinct + copies < total)
    return short(`${distinct} distinct rows of a total of ${total}; ${end.reason}`);
  if (rows >= (declaredCap ?? Infinity)) return short(`${rows} rows reach window.row_cap`);
  return provenBy(total === distinct ? ['total', 'end_of_pages'] : ['end_of_pages'], figures);
}

/** Whether the pages stopped on a full one, or at a round count, as they do at a depth limit. */
export function endsLikeLimit({ pageSizes, rows }: Listing): boolean {
  const sizes = pageSizes.filter((size) => size > 0);
  return isRound(rows) || (rows >= LEAST_CAP && sizes.at(-1) === max(sizes));
}

interface EmptyListing {
  /** The config's path to the records. */
  readonly records: string | undefined;
  /** It is a feed, and its total is 0. */
  readonly isSearchWithoutHits: boolean;
  /** Another partition of its source had rows in this run. */
  readonly hasOtherRows: boolean;
  /** Set where only some partitions were read: whether this one was proven empty before. */
  readonly wasEmpty?: boolean | undefined;
}

/** The verdict on a listing without rows. A wrong config or an outage looks the same, so it needs a reason to be believed. */
export function judgeEmptyListing({ records, isSearchWithoutHits, hasOtherRows, wasEmpty }: EmptyListing): Judgement {
  if (isSearchWithoutHits) return provenBy(['total'], 'no rows, and a total of 0');
  if (hasOtherRows) return provenBy(['end_of_pages'], 'no rows, and another partition had some');
  if (wasEmpty) return provenBy(['end_of_pages'], 'no rows, as in an earlier reading that was proven');
  const beside = wasEmpty === false ? ', or run without --partition so that one with rows is read too' : '';
  const cause = records ? `nothing at \`records\` (${records})` : 'an empty list';
  return {
    outcome: 'failed',
    evidence: `no records: the first page has ${cause}. Check the config with \`backfill preview\`${beside}`,
  };
}
