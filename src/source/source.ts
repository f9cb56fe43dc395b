import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import type { BudgetSpent } from '../core/budget-spent.js';
import type { Warning } from '../core/events.js';
import type { Failure } from '../core/failure.js';
import type { HashIndex } from '../core/hash-index.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import type { Entry } from '../records/entry.js';

/** Where records come from. It knows nothing of the ledger, and judges nothing. */
export interface Source {
  readonly dataset: DatasetConfig;
  readonly config: SourceConfig;
  /** The pages of one window, in order, and then why they ended. Throws a `Failure` if a page cannot be had. */
  fetch(request: WindowRequest, reader: PageReader): AsyncGenerator<Page | Restart, PagingEnd>;
  /** The source's own number of rows in a window, or null where it gives none. Throws a `Failure`. */
  count(request: WindowRequest): Promise<number | null>;
  /** Adds the fields of each row's detail page. */
  addDetails(partition: Partition, rows: readonly Row[]): Promise<Detailed>;
}

export interface WindowRequest {
  /** On the source's grid. Null for a feed or a catalogue. */
  readonly span: Span | null;
  readonly partition: Partition;
  /** Makes `readAnswer` ask in the parts that `window.split_by` names. A part with this many rows counts as cut. */
  readonly divideAt?: number | undefined;
  /** The values of the `window.split_by` parameters that select one such part. */
  readonly params?: Readonly<Record<string, string>> | undefined;
  /** False where a narrower window is the better cure for a timeout. */
  readonly retryTimeouts?: boolean | undefined;
  /** No narrower request could check this one: it is a catalogue, or one unit of an archive. */
  readonly isIndivisible?: boolean | undefined;
  /** In place of the source's `max_pages`. */
  readonly maxPages?: number | undefined;
  /** Asked after each page has been taken. True ends the paging there. */
  readonly hasEnough?: (() => boolean) | undefined;
  /** Asked after each page of a feed. Names rows that may be skipped: those above index `row`, of time `from` or later. */
  readonly skipTo?: (() => { readonly row: number; readonly from: number } | null) | undefined;
  /** When the run began. It tells which time can still change. */
  readonly now?: number | undefined;
  /** Earlier records of the source fitted the config. */
  readonly haveFitted?: boolean | undefined;
  /** What earlier windows showed of the source's pages. This one adds to it. */
  readonly habits?: PagingHabits | undefined;
}

/** What `readAnswer` lends a source while it reads one window. */
export interface PageReader {
  /** The window's total so far: from the `count` endpoint, or else from the first page that gave one. */
  readonly total: number | null;
  /** Numbers the rows of the pages since the latest restart. */
  readonly hashes: HashIndex;
  /** Makes one row of each record of a page, and notes how well they fit the config. */
  makeRows(entries: readonly Entry[]): Promise<Row[]>;
  /** Adds a warning to the answer. A restart does not drop it. */
  warn(warning: Warning): void;
}

/** The rows of one page, with what the source said of them. */
export interface Page {
  readonly kind: 'page';
  /** Where the page came from. Secrets are taken out before it is shown. */
  readonly url: string;
  readonly rows: readonly Row[];
  /** How many rows were served, if some are left out of `rows` because the whole page came before. */
  readonly served?: number;
  /** The number of rows in the whole window. */
  readonly total: number | null;
  /** Why the source says that the answer is short. */
  readonly cut: string | null;
  /** These are further rows of the page before, which comes in parts because it is large. */
  readonly continues?: true | undefined;
}

/** The window starts again from its first page. The pages before this are void. */
export interface Restart {
  readonly kind: 'restart';
}

export interface PagingEnd {
  /**
   * - `natural`: the source said so, or has one page.
   * - `doubtful`: a 400 or 404, a redirect to the first page or a repeated page. Each may be a limit on depth.
   * - `chosen`: the caller had enough, or `max_pages` is the stop condition.
   * - `limit`: paging stopped before the end, at `max_pages` or in a loop.
   * - `failure`: a page could not be had.
   */
  readonly kind: 'natural' | 'doubtful' | 'chosen' | 'limit' | 'failure';
  readonly reason: string;
  /** How the pages ended, where the source did not say that a page was the last. */
  readonly sign?: 'empty_page' | 'refusal' | 'redirect' | 'repeat';
  /** Hashes of the words that only the empty page had. */
  readonly words?: readonly string[];
  /** Why rows are known to lie between the pages that were read. */
  readonly skipped?: string;
}

export interface Detailed {
  /** In the order given. A row whose page failed is unchanged. */
  readonly rows: Row[];
  readonly failures: { readonly row: Row; readonly failure: Failure }[];
  /** Set if the budget ended before all pages were asked for. */
  readonly spent?: BudgetSpent | undefined;
}
