import { type Grid, toTime } from '../../core/grid.js';
import { contains, type Span } from '../../core/span.js';

/** What the judge keeps of the rows that a source gave from one start. Times count grid units. */
export interface RowsFromStart {
  readonly rows: number;
  readonly bytes: number;
  /** The unit and the key of each row whose time can be read, as served. */
  readonly dated: readonly { readonly unit: number; readonly key: string }[];
  readonly order: 'oldest_first' | 'newest_first' | 'mixed';
}

/** The units that an answer is for: from its start up to the unit of its last row, which may be cut. */
function unitsAnswered(from: number, { dated }: Pick<RowsFromStart, 'dated'>, target: Span): Span {
  const start = Math.min(Math.max(from, target.start), target.end - 1);
  return { start, end: Math.max(start + 1, Math.min(dated.at(-1)?.unit ?? Infinity, target.end)) };
}

/** Takes the rows of one answer as its pages come, and says which are stored and what time they are for. */
export class OpenReading {
  #dated: { at: number; unit: number; key: string }[] = [];
  #rows = 0;
  #bytes = 0;
  #isMixed = false;

  /** `from` and `target` count grid units. No time after `now` is answered for. */
  constructor(
    private readonly grid: Grid,
    private readonly from: number,
    private readonly target: Span,
    private readonly now: number,
  ) {}

  append(rows: readonly { readonly at: number | null; readonly keyHash: string; readonly raw: string }[]): void {
    if (this.hasEnough()) {
      // The answer's span is fixed once rows have been stored by it, so further pages only show their order.
      const last = this.#dated.at(-1)?.unit ?? -Infinity;
      this.#isMixed ||= rows.some(({ at }) => at !== null && this.grid.indexOf(at) < last);
      return;
    }
    for (const { at, keyHash, raw } of rows) {
      this.#rows++;
      this.#bytes += raw.length;
      if (at !== null) this.#dated.push({ at, unit: this.grid.indexOf(at), key: keyHash });
    }
  }

  restart(): void {
    this.#dated = [];
    this.#rows = 0;
    this.#bytes = 0;
    this.#isMixed = false;
  }

  /** Pages are followed only to get past the first unit. A new start is safer than a page, whose rows may shift. */
  hasEnough(): boolean {
    return (this.#dated.at(-1)?.unit ?? -Infinity) > this.from;
  }

  /** Asked after the row's page is appended. The rows of the last unit are left to the next answer, which has them all. */
  keeps(at: number | null): boolean {
    return at === null || contains(this.#units(), this.grid.indexOf(at));
  }

  #units(): Span {
    return unitsAnswered(this.from, { dated: this.#dated }, this.target);
  }

  span(): Span {
    const { start, end } = toTime(this.grid, this.#units());
    return { start, end: Math.min(end, this.now) };
  }

  result(): RowsFromStart {
    return {
      rows: this.#rows,
      bytes: this.#bytes,
      dated: this.#dated,
      order: this.#isMixed ? 'mixed' : orderOf(this.#dated),
    };
  }
}

function orderOf(dated: readonly { readonly at: number; readonly unit: number }[]): RowsFromStart['order'] {
  const isOneUnit = dated.every(({ unit }) => unit === dated[0]?.unit);
  const measure = isOneUnit ? 'at' : 'unit';
  const steps = dated.map((row, index) => row[measure] - (dated[index - 1] ?? row)[measure]);
  const rises = steps.some((step) => step > 0);
  const falls = steps.filter((step) => step < 0).length;
  // Rows may come in any order within a unit. Only a steady fall there shows that the newest come first.
  if (isOneUnit) return !rises && falls >= 4 ? 'newest_first' : 'oldest_first';
  if (falls === 0) return 'oldest_first';
  return rises ? 'mixed' : 'newest_first';
}
