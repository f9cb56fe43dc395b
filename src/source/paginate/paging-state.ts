import { hash } from 'node:crypto';
import type { PagingHabits } from '../../core/ledger.js';
import { distinctSorted } from '../../core/number-list.js';
import type { Row } from '../../core/row.js';
import type { Endpoint } from '../endpoint.js';
import { type DecodedPage, isTotalEvidence, type PagePlace } from '../read-page.js';
import type { Page, PageReader, WindowRequest } from '../source.js';
import { addHabits } from './habits.js';
import type { Drift, PagingProgress } from './pattern.js';
import { patternOf } from './patterns.js';

/** What the pages of a window have shown since its first page, as far as it decides which page comes next. */
export class PagingState {
  /** The row counts of the pages that were accepted. */
  readonly sizes: number[] = [];
  /** Some bytes were no characters in the config's `encoding`. */
  isGarbled = false;
  /** How many distinct rows were accepted. They have the lowest numbers in the reader's `hashes`. */
  #distinctRows = 0;
  readonly #pageHashes = new Set<string>();
  #pages = 0;
  #stalePages = 0;
  #emptyPages = 0;
  #largestPage = 0;
  #highestTotal = 0;
  #hidesRows = false;
  #hidRowsAtLastNewRow = false;
  #firstHasLastPageMarkup = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: WindowRequest,
    private readonly reader: PageReader,
    readonly habits: PagingHabits,
  ) {}

  /** The source's total, where it is exact and the window is read to its end. Rows that are added meanwhile raise it. */
  get #provenTotal(): number | null {
    const { total } = this.reader;
    return total !== null && isTotalEvidence(this.endpoint.source) ? Math.max(total, this.#highestTotal) : null;
  }

  /** The default guards against pages that never end. Those that an exact total needs do not count toward it. */
  get #maxPages(): number {
    const { pagination, pagesFollowTotal, isReadToEnd } = this.endpoint.source;
    const total = pagesFollowTotal && isReadToEnd && this.#provenTotal !== null ? (this.reader.total ?? 0) : 0;
    return (pagination?.max_pages ?? 1) + Math.floor(total / Math.max(1, this.#largestPage));
  }

  get place(): PagePlace {
    const seen = this.#distinctRows;
    return { isFirst: this.#pages === 0, isPastTotal: seen > 0 && seen >= (this.#provenTotal ?? Infinity) };
  }

  get largestPage(): number {
    return this.#largestPage;
  }

  /** How many rows a page may span, hidden ones included. */
  get pageSpan(): number {
    return this.endpoint.source.pagination?.step ?? this.#largestPage;
  }

  rowsOf(page: DecodedPage): Promise<Row[]> {
    if (this.#distinctRows === 0) this.#firstHasLastPageMarkup = page.hasLastPageMarkup;
    this.isGarbled ||= page.garbled;
    return this.reader.makeRows(page.entries);
  }

  /** Counts a page, and gives it as the source yields it. */
  countPage(url: string, { total, cut }: DecodedPage, rows: readonly Row[], served = rows.length): Page {
    const { emit, source } = this.endpoint;
    this.#pages++;
    this.#highestTotal = Math.max(this.#highestTotal, total ?? 0);
    if (source.pagination) {
      emit({ type: 'log', level: 'debug', message: `${source.name}: page ${this.#pages} has ${served} rows` });
    }
    return { kind: 'page', url, rows, served, total, cut };
  }

  /** Whether the page has `last_page_text`. Markup that the first page has too may be on every page, so it does not count. */
  isMarkedLast({ hasLastPageText, hasLastPageMarkup }: DecodedPage): boolean {
    return hasLastPageText || (hasLastPageMarkup && !this.#firstHasLastPageMarkup);
  }

  isKnown = (row: Row): boolean => this.reader.hashes.numberOf(row) < this.#distinctRows;

  /** Whether an earlier page had just these rows, in any order. Remembers them for later pages. */
  repeatsPage(rows: readonly Row[]): boolean {
    if (rows.length === 0) return false;
    const numbers = distinctSorted(new Float64Array(this.reader.hashes.add(rows)));
    return this.#pageHashes.size === this.#pageHashes.add(hash('sha256', numbers, 'base64')).size;
  }

  /** Notes the rows of a page that has been yielded. `size` also counts those that were asked for twice and left out. */
  accept(rows: readonly Row[], size = rows.length): void {
    const { hashes } = this.reader;
    const known = hashes.add(rows).filter((number) => number < this.#distinctRows).length;
    this.#distinctRows = hashes.size;
    if (size > 0) addHabits(this.habits, { longestEmptyRun: this.#emptyPages });
    if (this.#distinctRows > (this.#provenTotal ?? Infinity)) this.habits.exceedsTotal = true;
    this.#stalePages = known === rows.length ? this.#stalePages + 1 : 0;
    this.#emptyPages = size === 0 ? this.#emptyPages + 1 : 0;
    this.#largestPage = Math.max(this.#largestPage, size);
    this.#hidesRows ||= known > 0 && (this.sizes.at(-1) ?? 0) < this.pageSpan;
    if (known < rows.length) this.#hidRowsAtLastNewRow = this.#hidesRows;
    this.sizes.push(size);
  }

  /** The pages since the last new row came again for another reason, so they are no sign of hidden rows. */
  excuseRepeats(): void {
    this.#hidesRows = this.#hidRowsAtLastNewRow;
  }

  drift(): Drift | null {
    const { pagination } = this.endpoint.source;
    const filled = this.sizes.filter((size) => size > 0);
    return (pagination && patternOf(pagination).drift?.(pagination, filled)) ?? null;
  }

  progress(): PagingProgress {
    return {
      pages: this.#pages,
      maxPages: this.request.maxPages ?? this.#maxPages,
      distinctRows: this.#distinctRows,
      total: this.#provenTotal,
      statedTotal: this.reader.total,
      stalePages: this.#stalePages,
      emptyPages: this.#emptyPages,
      largestPage: this.#largestPage,
      hidesRows: this.#hidesRows,
      habits: this.habits,
      hasEnough: this.request.hasEnough?.() ?? false,
    };
  }
}
