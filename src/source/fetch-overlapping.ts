// A row that is deleted between two pages moves an unread row up into a page that was already read. Without a total
// nothing shows that, so each offset starts one row early, and its page must have the last row of the page before.
import { Failure } from '../core/failure.js';
import type { Row } from '../core/row.js';
import type { Position } from './paginate/pattern.js';
import type { PageAtPosition, PagingRun, StartOver } from './paging-run.js';
import { isTotalEvidence } from './read-page.js';

/** A page that is different each time it is read has a promoted row in it, and shows nothing about deletions. */
const MOST_STEPS_BACK = 3;

const isRefusal = ({ details: { status = 0 } }: Failure) => [400, 404, 416, 422].includes(status);
const haveSameRows = (a: readonly Row[], b: readonly Row[]) =>
  a.length === b.length && a.every(({ rowHash }, index) => rowHash === b[index]?.rowHash);

function needsOverlap({ endpoint: { source }, state, restarts }: PagingRun): boolean {
  const { pagination } = source;
  // A feed starts again when its total falls.
  const hasTotal = Boolean(source.count || (source.total && (isTotalEvidence(source) || !source.isReadToEnd)));
  const readsOn = pagination?.type === 'offset' && pagination.stop_condition !== 'max_pages';
  return readsOn && !hasTotal && restarts === 0 && !state.habits.refusesOverlap;
}

/** Fetches the pages of one reading so that they overlap, for as long as the source serves such offsets. */
export class OverlappingPages {
  #isOn: boolean;
  #hasOverlapped = false;
  #stepsBack = 0;

  constructor(
    private readonly run: PagingRun,
    private readonly fetchAt: (position: Position) => Promise<PageAtPosition>,
  ) {
    this.#isOn = needsOverlap(run);
  }

  /** The page that follows `before`, which would start at `position`. */
  async fetch(position: Position, before: PageAtPosition): Promise<PageAtPosition | StartOver> {
    const { state } = this.run;
    const last = before.served.at(-1);
    const isFull = before.served.length >= Math.max(2, state.progress().largestPage);
    if (!this.#isOn || !last || !isFull) return this.fetchAt(position);

    let early: PageAtPosition;
    try {
      early = await this.fetchAt({ n: (position.n ?? 0) - 1 });
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== 'failed' || error.details.halts) throw error;
      if (this.#hasOverlapped && !isRefusal(error)) throw error;
      return this.#giveUp(position, { isHabit: isRefusal(error), mayBeLimit: true });
    }
    const { served, page } = early;
    if (page.refusal !== null) return this.#giveUp(position, { isHabit: true, mayBeLimit: true });
    const seam = served.findIndex(({ rowHash }) => rowHash === last.rowHash);
    if (seam < 0) return this.#stepBack(position, before);
    // The source rounds offsets down, or counts rows that it hides.
    if (served.length > 1 && served.every(state.isKnown))
      return this.#giveUp(position, { isHabit: !this.#hasOverlapped, mayBeLimit: false });
    this.#hasOverlapped = true;
    this.#stepsBack = 0;
    return served.length === 1
      ? { ...early, position, served: [], rows: [] }
      : { ...early, rows: served.toSpliced(seam, 1) };
  }

  /** Reads the page before again, since the rows that moved up are there. */
  async #stepBack(position: Position, before: PageAtPosition): Promise<PageAtPosition | StartOver> {
    const { isKnown } = this.run.state;
    const again = await this.fetchAt(before.position);
    if (haveSameRows(again.served, before.served) || ++this.#stepsBack > MOST_STEPS_BACK)
      return this.#giveUp(position, { isHabit: !this.#hasOverlapped, mayBeLimit: true });
    if (!again.served.some(isKnown))
      throw new Failure('failed', 'the list moved by more than a page while it was read');
    return { ...again, rows: again.served.filter((row) => !isKnown(row)) };
  }

  /** A limit on depth shows by its round number of rows only at plain offsets, so those are read from the start. */
  #giveUp(position: Position, why: { isHabit: boolean; mayBeLimit: boolean }): Promise<PageAtPosition> | StartOver {
    this.#isOn = false;
    if (why.isHabit) this.run.state.habits.refusesOverlap = true;
    if (!why.mayBeLimit || !this.#hasOverlapped) return this.fetchAt(position);
    return { kind: 'start_over', reason: 'an offset that overlaps the page before was not served' };
  }
}
