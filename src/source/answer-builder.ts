import { setImmediate } from 'node:timers/promises';
import type { Warning } from '../core/events.js';
import type { Failure } from '../core/failure.js';
import type { Row } from '../core/row.js';
import { Audit } from '../records/audit.js';
import type { Entry } from '../records/entry.js';
import { pathText } from '../records/path.js';
import { Redaction } from '../records/redaction.js';
import { servedRow } from '../records/served-row.js';
import { rowMakerFor } from './row-makers.js';
import { selectRows } from './select-rows.js';
import type { Page, PagingEnd, Source, WindowRequest } from './source.js';

/** What a source said of one window, over all its pages. Its rows have gone to a `RowSink`. */
export interface Answer {
  /** URLs are free of secrets. */
  readonly pages: readonly { readonly url: string; readonly rows: number }[];
  readonly end: PagingEnd;
  readonly failure: Failure | null;
  /** From `total` on the first page, or from the `count` endpoint. Also given where it is only an estimate. */
  readonly total: number | null;
  /** Why the answer is known to be short. */
  readonly cut: string | null;
  /** Equal rows that came again on a later page. Each may hide another row, so they do not count toward a total. */
  readonly repeatedAcrossPages: number;
  /** Equal rows on different pages have been shown to be copies. */
  readonly hasSplitCopies?: boolean;
  /** Why the rows do not fit the config, such as a key or time field that none has. */
  readonly misfit: string | null;
  readonly warnings: readonly Warning[];
}

/** About a millisecond's work. Storing another answer takes a dozen round trips, and each waits for the next pause. */
const ROWS_BETWEEN_PAUSES = 128;

/** Sums up the pages of one reading of a window. It keeps hashes, and no rows. */
export class AnswerBuilder {
  /** The key hashes. They are kept only for an indivisible window, whose readings may be compared. */
  readonly keys = new Set<string>();
  readonly #audit: Audit;
  readonly #redaction: Redaction | undefined;
  readonly #pages: { url: string; rows: number }[] = [];
  readonly #earlierHashes = new Set<string>();
  #latestHashes: string[] = [];
  #hashAtBreak: string | undefined;
  #hadRowsBeforePage = false;
  #hasRows = false;
  #repeated = 0;
  /** Those of the repeated rows that stand right after their equal, with only a page break between. */
  #repeatedAtBreaks = 0;
  #rows = 0;
  #cut: string | null = null;

  constructor(
    private readonly source: Source,
    private readonly request: WindowRequest,
    /** From the `count` endpoint. Without one, the first page gives it. */
    public total: number | null,
  ) {
    this.#audit = new Audit(source.dataset, source.config);
    this.#redaction = source.config.redact && new Redaction(source.config);
  }

  async makeRows(entries: readonly Entry[]): Promise<Row[]> {
    const { dataset, config } = this.source;
    const maker = rowMakerFor(dataset, config, this.request.partition);
    if (config.transform || config.redact) return selectRows(this.source, maker, entries, this.#audit, this.#redaction);
    const rows: Row[] = [];
    for (const entry of entries) {
      const row = entry.isFilteredOut
        ? servedRow(dataset, maker.fromEntry(entry), [])
        : maker.fromEntry(entry, this.#audit);
      if (rows.push(row) % ROWS_BETWEEN_PAUSES === 0) await setImmediate();
    }
    return rows;
  }

  add({ url, rows, served = rows.length, total, cut, continues }: Page): void {
    const page = continues && this.#pages.at(-1);
    if (page) page.rows += served;
    else {
      this.#pages.push({ url: this.source.dataset.redact(url), rows: served });
      this.#hadRowsBeforePage = this.#hasRows;
      for (const hash of this.#latestHashes) this.#earlierHashes.add(hash);
      this.#hashAtBreak = this.#latestHashes.at(-1);
      this.#latestHashes = [];
    }
    if (!this.#hadRowsBeforePage) this.total ??= total;
    this.#hasRows ||= rows.length > 0;
    this.#cut ??= cut;
    this.#rows += rows.length;
    for (const { rowHash } of rows) {
      if (rowHash === this.#hashAtBreak) this.#repeatedAtBreaks++;
      else this.#hashAtBreak = undefined;
      if (this.#earlierHashes.has(rowHash)) this.#repeated++;
      this.#latestHashes.push(rowHash);
    }
    if (this.request.isIndivisible) for (const { keyHash } of rows) this.keys.add(keyHash);
  }

  /** Whether the total counts every row that came, and page breaks explain all that came again. */
  mayHaveSplitCopies(): boolean {
    return this.#repeated > 0 && this.#repeated === this.#repeatedAtBreaks && this.#rows === this.total;
  }

  distinctRows(): number {
    return this.#earlierHashes.size + new Set(this.#latestHashes.filter((hash) => !this.#earlierHashes.has(hash))).size;
  }

  finish(end: PagingEnd, failure: Failure | null, sourceWarnings: readonly Warning[]): Answer {
    const { name, total } = this.source.config;
    const warnings = [...this.#audit.warnings(), ...(this.#redaction?.warnings() ?? []), ...sourceWarnings];
    if (total && this.total === null && this.#hasRows) {
      const message = `${name}: the answer has no number at \`total\` (${pathText(total)})`;
      warnings.push({ code: 'missing_total', subject: name, message });
    }
    return {
      pages: this.#pages,
      end,
      failure,
      total: this.total,
      cut: this.#cut ?? (end.kind === 'limit' ? end.reason : (end.skipped ?? null)),
      repeatedAcrossPages: this.#repeated,
      misfit: this.#audit.misfit(this.request.haveFitted),
      warnings,
    };
  }
}
