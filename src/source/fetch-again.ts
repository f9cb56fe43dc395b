// Numbered pages cannot overlap, so a row that a deletion hid between two of them shows only in a second reading.
import type { SourceConfig } from '../config/dataset.js';
import { HashIndex } from '../core/hash-index.js';
import { autoLookback } from '../coverage/lookback.js';
import type { Position } from './paginate/pattern.js';
import type { PageAtPosition, PagingRun } from './paging-run.js';
import { isTotalEvidence } from './read-page.js';

/** Numbered pages that are read to their end can hide a row unnoticed, unless a total shows it. */
function mayHideRows(source: SourceConfig): boolean {
  const hasTotal = Boolean(source.count || (source.total && isTotalEvidence(source)));
  return source.pagination?.type === 'page' && source.isReadToEnd && !hasTotal;
}

/** An archive's recent time can still change. A catalogue is taken to be still, unless its pages differ in size. */
function mayHaveMoved({ endpoint, request, state }: PagingRun): boolean {
  const { source } = endpoint;
  const sizes = state.sizes.filter((size) => size > 0);
  if (!mayHideRows(source) || sizes.length < 2) return false;
  const [first = 0] = sizes;
  if (!request.span) return sizes.some((size, index) => size > first || (size < first && index < sizes.length - 1));
  const lookback = source.lookback === 'auto' ? autoLookback([]) : source.lookback;
  return request.span.end > (request.now ?? Infinity) - lookback;
}

/** The pages of one reading, kept so that they can be compared with a second one. */
export class PagesRead {
  readonly #positions: Position[] = [];
  readonly #keys = new HashIndex('keyHash');

  constructor(private readonly run: PagingRun) {}

  add({ position, served }: PageAtPosition): void {
    if (!mayHideRows(this.run.endpoint.source)) return;
    const known = this.#keys.size;
    this.#keys.add(served);
    if (this.#keys.size > known) this.#positions.push(position);
  }

  /** Whether a second reading has a record that the first lacked. No row can move up into the last page unseen. */
  async haveHiddenRows(fetchAt: (position: Position) => Promise<PageAtPosition>): Promise<boolean> {
    if (!mayHaveMoved(this.run)) return false;
    const { now = Infinity } = this.run.request;
    for (const position of this.#positions.slice(0, -1)) {
      const { served } = await fetchAt(position);
      // A record that came after the run began was not hidden from it.
      if (served.some((row) => this.#keys.numberOf(row) === Infinity && (row.at ?? 0) < now)) return true;
    }
    return false;
  }
}
