// Numbered pages cannot overlap, so a row that a deletion hid between two of them shows only in a second reading.
import { autoLookback } from '../coverage/lookback.js';
import type { Position } from './paginate/pattern.js';
import type { PageAtPosition, PagingRun } from './paging-run.js';
import { isTotalEvidence } from './read-page.js';

/** An archive's recent time can still change. A catalogue is taken to be still, unless its pages differ in size. */
function mayHaveMoved({ endpoint, request, state }: PagingRun): boolean {
  const { source } = endpoint;
  const sizes = state.sizes.filter((size) => size > 0);
  const hasTotal = Boolean(source.count || (source.total && isTotalEvidence(source)));
  if (source.pagination?.type !== 'page' || !source.isReadToEnd || hasTotal || sizes.length < 2) return false;
  const [first = 0] = sizes;
  if (!request.span) return sizes.some((size, index) => size > first || (size < first && index < sizes.length - 1));
  const lookback = source.lookback === 'auto' ? autoLookback([]) : source.lookback;
  return request.span.end > (request.now ?? Infinity) - lookback;
}

/** The pages of one reading, kept so that they can be compared with a second one. */
export class PagesRead {
  readonly #positions: Position[] = [];
  readonly #keys = new Set<string>();

  constructor(private readonly run: PagingRun) {}

  add({ position, served }: PageAtPosition): void {
    if (served.length === 0 || this.run.endpoint.source.pagination?.type !== 'page') return;
    if (!served.every(({ keyHash }) => this.#keys.has(keyHash))) this.#positions.push(position);
    for (const { keyHash } of served) this.#keys.add(keyHash);
  }

  /** Whether a second reading has a record that the first lacked. No row can move up into the last page unseen. */
  async haveHiddenRows(fetchAt: (position: Position) => Promise<PageAtPosition>): Promise<boolean> {
    if (!mayHaveMoved(this.run)) return false;
    const { now = Infinity } = this.run.request;
    for (const position of this.#positions.slice(0, -1)) {
      const { served } = await fetchAt(position);
      // A record that came after the run began was not hidden from it.
      if (served.some(({ keyHash, at }) => !this.#keys.has(keyHash) && (at ?? 0) < now)) return true;
    }
    return false;
  }
}
