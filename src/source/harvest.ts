import { setImmediate } from 'node:timers/promises';
import type { Warning } from '../core/events.js';
import type { Failure } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import { Audit } from '../records/audit.js';
import { hashText } from '../records/identity.js';
import { pathText } from '../records/path.js';
import type { Ask, Collected, Target } from './collected.js';
import type { PagingEnd, Progress } from './paginate/advance.js';
import { addHabits } from './paginate/habits.js';
import { driftOf } from './paginate/page-size.js';
import { isTotalEvidence, type PagePlace, type ReadPage } from './read-page.js';
import { rowMakerFor } from './row-makers.js';

/** About a millisecond's work. Storing an answer takes a dozen round trips, and each waits for the next pause. */
const ROWS_BETWEEN_PAUSES = 128;

/** What the pages of one walk have brought so far. */
export class Harvest {
  /** The row counts of the pages that were kept. */
  readonly sizes: number[] = [];
  private readonly rows: Row[] = [];
  private readonly pages: { url: string; rows: number }[] = [];
  private readonly audit: Audit;
  private readonly seen = new Set<string>();
  private readonly contents = new Set<string>();
  private repeated = 0;
  private stalePages = 0;
  private emptyPages = 0;
  private largestPage = 0;
  private hidesRows = false;
  private firstHasLastPageMarkup = false;
  private cut: string | null = null;
  private garbled = false;

  constructor(
    private readonly target: Target,
    private readonly ask: Ask,
    /** From the `count` endpoint. Without one, the first page gives it. */
    private total: number | null,
    readonly habits: PagingHabits,
  ) {
    this.audit = new Audit(target.dataset, target.source);
  }

  get place(): PagePlace {
    const isPastTotal = this.total !== null && this.rows.length > 0 && this.seen.size >= this.total;
    return { isFirst: this.pages.length === 0, isPastTotal: isPastTotal && isTotalEvidence(this.target.source) };
  }

  /** A page's rows. They are not yet part of the answer. */
  async read(page: ReadPage): Promise<Row[]> {
    if (this.rows.length === 0) this.total ??= page.total;
    if (this.rows.length === 0) this.firstHasLastPageMarkup = page.hasLastPageMarkup;
    this.cut ??= page.cut;
    this.garbled ||= page.garbled;
    const maker = rowMakerFor(this.target);
    const rows: Row[] = [];
    for (const entry of page.entries) {
      if (rows.push(maker.fromEntry(entry, this.audit)) % ROWS_BETWEEN_PAUSES === 0) await setImmediate();
    }
    return rows;
  }

  list(url: string, rows: number): void {
    const shown = this.target.dataset.redact(url);
    const { emit, source } = this.target;
    this.pages.push({ url: shown, rows });
    if (source.pagination) {
      emit({ type: 'log', level: 'debug', message: `${source.name}: page ${this.pages.length} has ${rows} rows` });
    }
  }

  /** A class name that the first page has too may be on every page, and then says nothing. */
  isMarkedLast({ hasLastPageText, hasLastPageMarkup }: ReadPage): boolean {
    return hasLastPageText || (hasLastPageMarkup && !this.firstHasLastPageMarkup);
  }

  isKnown = ({ rowHash }: Row): boolean => this.seen.has(rowHash);

  /** Whether an earlier page had just these rows, in any order. */
  repeats(rows: readonly Row[]): boolean {
    if (rows.length === 0) return false;
    const content = hashText([...new Set(rows.map(({ rowHash }) => rowHash))].sort().join(''));
    return this.contents.size === this.contents.add(content).size;
  }

  keep(rows: readonly Row[]): void {
    if (this.target.source.pagination) {
      const known = rows.filter(this.isKnown).length;
      this.repeated += known;
      this.stalePages = known === rows.length ? this.stalePages + 1 : 0;
      for (const { rowHash } of rows) this.seen.add(rowHash);
      this.noteSize(rows.length, known);
    }
    this.sizes.push(rows.length);
    for (const row of rows) this.rows.push(row);
  }

  private noteSize(size: number, known: number): void {
    const { source } = this.target;
    if (size > 0) addHabits(this.habits, { longestEmptyRun: this.emptyPages });
    if (isTotalEvidence(source) && this.seen.size > (this.total ?? Infinity)) this.habits.exceedsTotal = true;
    this.emptyPages = size === 0 ? this.emptyPages + 1 : 0;
    this.largestPage = Math.max(this.largestPage, size);
    this.hidesRows ||= known > 0 && (this.sizes.at(-1) ?? 0) < this.pageSpan;
  }

  /** How many rows a page may span, hidden ones included. */
  get pageSpan(): number {
    return this.target.source.pagination?.step ?? this.largestPage;
  }

  /** Tells the caller's `enough` the latest page's rows. */
  progress(rows: readonly Row[]): Progress {
    const { source } = this.target;
    return {
      pages: this.pages.length,
      maxPages: this.ask.maxPages ?? source.pagination?.max_pages ?? 1,
      distinctRows: this.seen.size,
      total: isTotalEvidence(source) ? this.total : null,
      statedTotal: this.total,
      stalePages: this.stalePages,
      emptyPages: this.emptyPages,
      largestPage: this.largestPage,
      hidesRows: this.hidesRows,
      habits: this.habits,
      enough: this.ask.enough?.(rows) ?? false,
    };
  }

  finish(end: PagingEnd, failure: Failure | null = null): Collected {
    const { source } = this.target;
    const drift = source.pagination && driftOf(source.pagination, this.sizes);
    const warnings: Warning[] = this.audit.warnings();
    const warn = (code: string, text: string) =>
      warnings.push({ code, subject: source.name, message: `${source.name}: ${text}` });
    if (drift) warn('page_size_drift', drift.message);
    if (this.garbled)
      warn('wrong_encoding', 'some characters cannot be read, and are stored as \ufffd. Check `encoding`');
    if (source.total && this.total === null && this.rows.length > 0) {
      warn('missing_total', `the answer has no number at \`total\` (${pathText(source.total)})`);
    }
    return {
      rows: this.rows,
      pages: this.pages,
      end,
      failure,
      total: this.total,
      cut: this.cut ?? (end.kind === 'limit' ? end.reason : drift?.skips ? drift.message : null),
      repeatedAcrossPages: this.repeated,
      misfit: this.audit.misfit(),
      warnings,
    };
  }
}
