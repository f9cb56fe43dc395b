import type { Row } from '../core/row.js';
import { collectWindow } from './collect-window.js';
import type { Collected, Target } from './collected.js';
import { collectDivided } from './divide.js';
import type { Source, WindowRequest } from './source.js';

/** Takes the rows of an answer as its pages come. */
export interface RowSink {
  append(rows: readonly Row[]): void | Promise<void>;
  /** Drops the rows that were appended so far. */
  restart(): void | Promise<void>;
}

/** What a source said of one window, over all its pages. Its rows have gone to a `RowSink`. */
export type Answer = Omit<Collected, 'rows'>;

/** Reads one window into `sink`. A `Failure` is part of the answer, and the rows that came before it stay. */
export async function readAnswer(source: Source, request: WindowRequest, sink: RowSink): Promise<Answer> {
  const target = { ...(source as unknown as Target), partition: request.partition };
  let isLive = false;
  const { hasEnough, divideAt } = request;
  const enough =
    hasEnough &&
    ((rows: readonly Row[]) => {
      isLive = true;
      sink.append(rows);
      return hasEnough();
    });
  const ask = { ...request, enough, onStart: () => void sink.restart() };
  const { rows, ...answer } = await (divideAt ? collectDivided(target, ask, divideAt) : collectWindow(target, ask));
  if (!isLive) await sink.append(rows);
  return answer;
}
