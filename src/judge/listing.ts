import type { Finding } from '../model/ledger.js';
import { isRound, LEAST_CAP } from './answer.js';
import type { Claims } from './profile.js';

/** A source that cannot be split, read from its first page on. */
export interface Listing extends Claims {
  readonly rows: number;
  readonly distinct: number;
  readonly pageSizes: readonly number[];
  readonly end: { readonly kind: string; readonly reason: string };
}

/** A catalogue's evidence is the end of its pages, and its total where it has one. */
export function judgeCatalogue(
  listing: Listing,
  declaredCap: number | undefined,
): Pick<Finding, 'outcome' | 'evidence'> {
  const { cut, total, rows, distinct, copies, end } = listing;
  const short = (evidence: string) => ({ outcome: 'truncated' as const, evidence });
  if (cut) return short(cut);
  if (end.kind === 'chosen') return { outcome: 'complete', evidence: `max_pages: ${distinct} rows; ${end.reason}` };
  if (total !== null && distinct + copies < total)
    return short(`${distinct} distinct rows of a total of ${total}; ${end.reason}`);
  if (rows >= (declaredCap ?? Infinity)) return short(`${rows} rows reach window.row_cap`);
  return {
    outcome: 'complete',
    evidence: `${total === distinct ? 'total, ' : ''}end_of_pages: ${distinct} rows; ${end.reason}`,
  };
}

/** The pages stopped on a full one, or at a round count, as they do at a depth limit. */
export function endsLikeLimit({ pageSizes, rows }: Listing): boolean {
  const sizes = pageSizes.filter((size) => size > 0);
  return isRound(rows) || (rows >= LEAST_CAP && sizes.at(-1) === Math.max(...sizes));
}

/** Whether the end of a feed's pages is the beginning of its records, and not merely as far back as it goes. */
export function showsFeedsBeginning(listing: Listing, holdsOlderRows: boolean): boolean {
  if (listing.cut) return false;
  if (holdsOlderRows) return listing.rows < LEAST_CAP;
  return listing.end.kind === 'natural' || (listing.end.kind === 'doubtful' && !endsLikeLimit(listing));
}
