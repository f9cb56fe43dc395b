import type { Partition } from '../config/dataset.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import type { Detailed } from './details.js';
import type { PagingEnd } from './paginate/advance.js';

/** Where records come from. It knows nothing of the ledger, and judges nothing. */
export interface Source {
  /** The pages of one window, in order, and then why they ended. Throws a `Failure` if a page cannot be had. */
  fetch(request: WindowRequest): AsyncGenerator<Page | Restart, PagingEnd>;
  /** The source's own number of rows in a window, or null where it gives none. Throws a `Failure`. */
  count(request: Pick<WindowRequest, 'span' | 'partition'>): Promise<number | null>;
  /** Adds the fields of each row's detail page. */
  addDetails(partition: Partition, rows: readonly Row[]): Promise<Detailed>;
}

export interface WindowRequest {
  /** On the source's grid. Null for a feed or a catalogue. */
  readonly span: Span | null;
  readonly partition: Partition;
  /** Asks for the window in the parts that `window.split_by` names. A part with this many rows counts as cut. */
  readonly divideAt?: number | undefined;
  /** False where a narrower window is the better cure for a timeout. */
  readonly retryTimeouts?: boolean | undefined;
  /** No narrower request could check this one: it is a catalogue, or one unit of an archive. */
  readonly isIndivisible?: boolean | undefined;
  /** In place of the source's `max_pages`. */
  readonly maxPages?: number | undefined;
  /** Asked after each page has been taken. True ends the paging there. */
  readonly hasEnough?: (() => boolean) | undefined;
  /** What earlier windows showed of the source's pages. This one adds to it. */
  readonly habits?: PagingHabits | undefined;
}

/** The rows of one page, with what the source said of them. */
export interface Page {
  readonly kind: 'page';
  readonly rows: readonly Row[];
}

/** The window starts again from its first page. The pages before this are void. */
export interface Restart {
  readonly kind: 'restart';
  readonly reason: string;
}
