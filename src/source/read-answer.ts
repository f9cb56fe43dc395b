import { isDeepStrictEqual } from 'node:util';
import type { Warning } from '../core/events.js';
import { Failure } from '../core/failure.js';
import { HashIndex } from '../core/hash-index.js';
import { distinctSorted, type NumberList } from '../core/number-list.js';
import type { Row } from '../core/row.js';
import { type Answer, AnswerBuilder } from './answer-builder.js';
import type { PageReader, Source, WindowRequest } from './source.js';

export type { Answer };

/** Takes the rows of an answer as they were served, a page at a time. */
export interface RowSink {
  /** The index in which the sink numbers every row that it is given. Paging then uses it too, in place of its own. */
  readonly hashes?: HashIndex | undefined;
  /** With `continues`, the rows are a further part of the page before. */
  append(rows: readonly Row[], continues?: boolean): void | Promise<void>;
  /** Drops the rows that were appended so far. */
  restart(): void | Promise<void>;
}

/** A sink that keeps the rows in memory, for answers that are known to be small. */
export class RowList implements RowSink {
  pages: Row[][] = [];

  get rows(): Row[] {
    return this.pages.flat();
  }

  append(rows: readonly Row[], continues = false): void {
    if (!continues || this.pages.length === 0) this.pages.push([]);
    for (const row of rows) this.pages.at(-1)?.push(row);
  }

  restart(): void {
    this.pages = [];
  }
}

/** One pass over the pages of a window. */
interface Pass {
  readonly answer: Answer;
  readonly keys: NumberList;
  /** Rows that move between requests come twice and hide others. Pinned rows come twice too, but hide none. */
  readonly mayHideRows: boolean;
  readonly mayHaveSplitCopies: boolean;
}

/** Reads one window into `sink`. A `Failure` is part of the answer, and the rows that came before it stay. */
export function readAnswer(source: Source, request: WindowRequest, sink: RowSink): Promise<Answer> {
  return request.divideAt ? readDivided(source, request, sink, request.divideAt) : readWhole(source, request, sink);
}

/** Reads a second time where rows may be hidden and no narrower request could show them. */
async function readWhole(source: Source, request: WindowRequest, sink: RowSink): Promise<Answer> {
  const first = await readOnce(source, request, sink);
  if (!request.isIndivisible || !first.mayHideRows) {
    first.keys.clear();
    return first.answer;
  }
  await sink.restart();
  const { answer, keys, mayHideRows, mayHaveSplitCopies } = await readOnce(source, request, sink);
  const haveSameKeys = isDeepStrictEqual(distinctSorted(keys.toArray()), distinctSorted(first.keys.toArray()));
  // A row that a change pushes onto the next page does not come twice in both readings, under one total.
  if (haveSameKeys && mayHaveSplitCopies && first.mayHaveSplitCopies && answer.total === first.answer.total) {
    return { ...answer, repeatedAcrossPages: 0, hasSplitCopies: true };
  }
  if (!mayHideRows || haveSameKeys) return answer;
  return {
    ...answer,
    cut: 'the order of the rows changes between pages, which hides some. Ask for a fixed sort order',
  };
}

async function readOnce(source: Source, request: WindowRequest, sink: RowSink): Promise<Pass> {
  const hashes = sink.hashes ?? new HashIndex();
  let builder = new AnswerBuilder(source, request, hashes, null);
  const warnings: Warning[] = [];
  const reader: PageReader = {
    get total() {
      return builder.total;
    },
    hashes,
    makeRows: (entries) => builder.makeRows(entries),
    warn: (warning) => void warnings.push(warning),
  };
  let answer: Answer;
  try {
    // The count comes first, since it can save the request for an empty last page.
    const count = source.config.count ? await source.count(request) : null;
    builder.total = count;
    const pages = source.fetch(request, reader);
    let next = await pages.next();
    while (!next.done) {
      try {
        if (next.value.kind === 'restart') {
          hashes.clear();
          builder = new AnswerBuilder(source, request, hashes, count);
          await sink.restart();
        } else {
          builder.add(next.value);
          await sink.append(next.value.rows, next.value.continues);
        }
      } catch (error) {
        // This lets the source close what it has open, such as a browser tab.
        await pages.return({ kind: 'failure', reason: 'the rows could not be taken' });
        throw error;
      }
      next = await pages.next();
    }
    answer = builder.finish(next.value, null, warnings);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    answer = builder.finish({ kind: 'failure', reason: error.message }, error, warnings);
  }
  const { repeatedAcrossPages, cut, failure, total } = answer;
  const mayHideRows = repeatedAcrossPages > 0 && !cut && !failure && total !== builder.distinctRows;
  return { answer, keys: builder.keys, mayHideRows, mayHaveSplitCopies: builder.mayHaveSplitCopies() };
}

/**
 * Asks for a window in the parts that `window.split_by` names, and gives them as one answer. A part is cut if it says so
 * or has `cap` rows, and the next parameter then divides it further.
 */
async function readDivided(
  source: Source,
  request: WindowRequest,
  sink: RowSink,
  cap: number,
  depth = 0,
): Promise<Answer> {
  const parameters = Object.entries(source.config.window.split_by ?? {});
  const [name, values] = parameters[depth] as [string, string[]];
  const parts: Answer[] = [];
  for (const value of values) {
    const params = { ...request.params, [name]: value };
    // A sink cannot drop one part alone, so a part's rows wait until it is known to stand. The cap keeps them few.
    const held = new RowList();
    const part = await readWhole(source, { ...request, params }, held);
    const size = held.rows.length;
    const isCut = !part.failure && (part.cut !== null || size >= cap || size < (part.total ?? 0));
    if (isCut && depth + 1 < parameters.length) {
      parts.push(await readDivided(source, { ...request, params }, sink, cap, depth + 1));
    } else {
      for (const page of held.pages) await sink.append(page);
      parts.push(isCut ? { ...part, cut: `${size} rows for ${new URLSearchParams(params)} are still cut` } : part);
    }
    if (parts.at(-1)?.failure) break;
  }
  const first = <T>(pick: (part: Answer) => T | null) => parts.map(pick).find((value) => value !== null) ?? null;
  return {
    pages: parts.flatMap(({ pages }) => pages),
    end: (parts.at(-1) as Answer).end,
    failure: first(({ failure }) => failure),
    total: null,
    cut: first(({ cut }) => cut),
    repeatedAcrossPages: 0,
    misfit: first(({ misfit }) => misfit),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}
