import type { Emit, Warning } from '../model/events.js';

const MOST_WARNINGS_OF_A_KIND = 5;

/** What a run counts as it goes. The rest of its summary is read from the database. */
export class Tally {
  /** Rows in this run's answers, each once, and how many of them were not stored yet. */
  rowsSeen = 0;
  rowsArrived = 0;
  readonly totals = new Map<string, number>();
  readonly #warnings = new Map<string, Warning>();

  constructor(private readonly emit: Emit) {}

  get warnings(): Warning[] {
    return [...this.#warnings.values()];
  }

  /** Window after window gives the same warning with other counts and examples. The first stands for all. */
  warn({ code, message }: Warning): void {
    const subject = `${code} ${message.split(' in ')[0]?.replace(/\d[\d,]*/g, '')}`;
    const isOneTooMany =
      code !== 'unreadable_value' &&
      this.warnings.filter((other) => other.code === code).length >= MOST_WARNINGS_OF_A_KIND;
    if (this.#warnings.has(subject) || isOneTooMany) return;
    this.#warnings.set(subject, { code, message });
    this.emit({ type: 'warning', code, message });
  }

  addTotal(source: string, total: number | null): void {
    if (total !== null) this.totals.set(source, total + (this.totals.get(source) ?? 0));
  }
}
