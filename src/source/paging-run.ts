import type { Row } from '../core/row.js';
import type { Endpoint } from './endpoint.js';
import type { PageRetries } from './paginate/page-retries.js';
import type { PagingState } from './paginate/paging-state.js';
import type { Position } from './paginate/pattern.js';
import type { DecodedPage } from './read-page.js';
import type { WindowRequest } from './source.js';

/** One try at a window's pages, from the first on. */
export interface PagingRun {
  readonly endpoint: Endpoint;
  readonly request: WindowRequest;
  readonly state: PagingState;
  /** How many tries came before, apart from those that a failed request ended. */
  readonly restarts: number;
  readonly retries: PageRetries;
}

/** The window must start again from its first page. */
export interface StartOver {
  readonly kind: 'start_over';
  readonly reason: string;
  /** A request failed, and `PageRetries` has counted it. */
  readonly isRetry?: boolean;
}

/** The answer for one position. */
export interface PageAtPosition {
  readonly position: Position;
  readonly url: string;
  readonly page: DecodedPage;
  readonly served: readonly Row[];
  /** The served rows, without those that were asked for again to make two pages overlap. */
  readonly rows: readonly Row[];
}
