import type { Warning } from '../core/events.js';
import type { FailureFacts } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import type { Listing } from '../coverage/catalogue.js';
import type { FeedReading } from '../coverage/feed.js';
import type { AnswerDigest } from '../coverage/judge/digest.js';
import type { StreamName } from '../history/streams.js';
import type { SharedLimits } from '../source/http/budget.js';
import type { WindowRequest } from '../source/source.js';
import type { Stored } from '../store/store.js';
import type { DetailFailures } from './detail-failures.js';
/** All that it takes to fetch and store one answer. For an archive it is plain data with no secret, which a worker can take. */
export interface FetchTask {
  readonly stream: StreamName;
  readonly run: number;
  /** When the run began. Time after it is never covered. */
  readonly now: number;
  /** In grid units. Null for a feed or a catalogue. */
  readonly window: Span | null;
  readonly request: Pick<
    WindowRequest,
    'divideAt' | 'retryTimeouts' | 'isIndivisible' | 'maxPages' | 'habits' | 'haveFitted'
  >;
  /** Set when the request only tests other answers, and says what for. The rows of such a request are not stored. */
  readonly checkReason?: string | undefined;
  /** No answer of this source has fitted the config yet, so one that does not fit is the config's fault. */
  readonly mustFit: boolean;
  /** The time that earlier runs had completed. A new key in there came late. */
  readonly coveredBefore: readonly Span[];
  /** For a feed, whose pages themselves show how far to read and what time the answer is for. */
  readonly feed?: FeedReading;
  /** Follows the pages of a window that has no end. It sees every served row, and says which belong to the answer. */
  readonly openEnd?: {
    append(rows: readonly Pick<Row, 'at' | 'keyHash' | 'raw'>[]): void;
    restart(): void;
    hasEnough(): boolean;
    keeps(at: number | null): boolean;
    span(): Span;
  };
  /** For a worker: what the run may still send. */
  readonly limits?: SharedLimits;
  /** Detail pages are read even where they are stored. */
  readonly rereadsDetails?: boolean | undefined;
}

/** An answer whose rows are stored, and which has yet to be judged. It is plain data. */
export interface StoredAnswer extends Omit<Stored, 'answer'> {
  /** Its id in the ledger. */
  readonly id: number;
  readonly digest: AnswerDigest & Listing;
  /** Why the answer is incomplete, or was not stored. */
  readonly failure: FailureFacts | null;
  /** Its rows do not fit the config, and were not stored. */
  readonly isMisfit: boolean;
  /** The total that the source gave, also where that is only an estimate. */
  readonly statedTotal: number | null;
  /** The short hashes of the distinct rows that were stored. */
  readonly fingerprints: Float64Array;
  readonly details: DetailFailures | null;
  /** How many rows had their detail page asked for. */
  readonly detailPages: number;
  readonly warnings: readonly Warning[];
  /** The task's habits, with what this answer added. */
  readonly habits: PagingHabits;
}
