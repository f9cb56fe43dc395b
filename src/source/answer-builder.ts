import { setImmediate } from 'node:timers/promises';
import type { Warning } from '../core/events.js';
import type { Failure } from '../core/failure.js';
import { type HashIndex, shortHash } from '../core/hash-index.js';
import { NumberList } from '../core/number-list.js';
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
  /** The short hashes of the keys. They are kept only for an indivisible window, whose readings may be compared. */
  readonly keys = new NumberList();
  distinctRows = 0;
  readonly #audit: Audit;
  readonly #redaction: Redaction | undefined;
  readonly #pages: { url: string; rows: number }[] = [];
  /** How many distinct rows the pages before the latest had. */
  #distinctBefore = 0;
  /** The number of the latest page's last row, and of the row before that page while only its equals have followed. */
  #last: number | undefined;
  #beforeBreak: number | undefined;
  #repeated = 0;
  /** Those of the repeated rows that stand right after their equal, with only a page break between. */
  #repeatedAtBreaks = 0;
  #rows = 0;
  #cut: string | null = null;

  constructor(
    private readonly source: Source,
    private readonly request: WindowRequest,
    private readonly hashes: HashIndex,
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
      this.#distinctBefore = this.distinctRows;
      this.#beforeBreak = this.#last;
      this.#last = undefined;
    }
    if (this.#distinctBefore === 0) this.total ??= total;
    this.#cut ??= cut;
    this.#rows += rows.length;
    const numbers = this.hashes.add(rows);
    for (let index = 0; index < numbers.length; index++) {
      const number = numbers[index] as number;
      if (number === this.#beforeBreak) this.#repeatedAtBreaks++;
      else this.#beforeBreak = undefined;
      if (number < this.#distinctBefore) this.#repeated++;
      if (number < this.distinctRows) continue;
      this.distinctRows++;
      if (this.request.isIndivisible) this.keys.push(shortHash((rows[index] as Row).keyHash));
    }
    this.#last = numbers.at(-1) ?? this.#last;
  }

  /** Whether the total counts every row that came, and page breaks explain all that came again. */
  mayHaveSplitCopies(): boolean {
    return this.#repeated > 0 && this.#repeated === this.#repeatedAtBreaks && this.#rows === this.total;
  }

  finish(end: PagingEnd, failure: Failure | null, sourceWarnings: readonly Warning[]): Answer {
    const { name, total } = this.source.config;
    const warnings = [...this.#audit.warnings(), ...(this.#redaction?.warnings() ?? []), ...sourceWarnings];
    if (total && this.total === null && this.#rows > 0) {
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
