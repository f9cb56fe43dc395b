import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import type { Emit, Warning } from '../core/events.js';
import type { Failure } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import type { HttpClient } from './http/client.js';
import type { PagingEnd } from './paginate/advance.js';

/** Whom to ask. */
export interface Target {
  readonly dataset: DatasetConfig;
  readonly source: SourceConfig;
  readonly partition: Partition;
  readonly client: HttpClient;
  readonly emit: Emit;
  /** Waits before a page is tried again. */
  readonly sleep?: (ms: number) => Promise<void>;
}

export interface Ask {
  /** On the source's grid. Null for a feed or a catalogue. */
  readonly span: Span | null;
  /** Query parameters to set, from `window.split_by`. */
  readonly params?: Readonly<Record<string, string>>;
  readonly retryTimeouts?: boolean;
  /** No narrower request could check this one: a catalogue, or one unit of an archive. */
  readonly isIndivisible?: boolean;
  /** In place of the source's `max_pages`. */
  readonly maxPages?: number;
  /** Told each page's rows. True ends paging there. */
  readonly enough?: (page: readonly Row[]) => boolean;
  /** Told before each reading from the first page. The pages of an earlier reading are dropped. */
  readonly onStart?: () => void;
  /** What earlier windows showed. This one adds to it. */
  readonly habits?: PagingHabits;
}

export type { PagingEnd };

/** One window with all its pages. */
export interface Collected {
  /** As served, duplicates included. After a failure, those of the pages before it. */
  readonly rows: readonly Row[];
  /** URLs are free of secrets. */
  readonly pages: readonly { readonly url: string; readonly rows: number }[];
  readonly end: PagingEnd;
  readonly failure: Failure | null;
  /** From `total` on the first page, or from the `count` endpoint. Also given where it is only an estimate. */
  readonly total: number | null;
  /** Why the answer is known to be short: its `cut` path, or a `limit` end. */
  readonly cut: string | null;
  /** Equal rows that came again on a later page. Each may hide another row, so they do not count toward a total. */
  readonly repeatedAcrossPages: number;
  /** Why these rows do not fit the config: a key or time field that none has, or that is mostly unreadable. */
  readonly misfit: string | null;
  /** `unreadable_value`, `missing_field`, `missing_total`, `wrong_encoding`, `page_size_drift`. */
  readonly warnings: readonly Warning[];
}
