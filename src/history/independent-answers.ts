import { HashIndex } from '../core/hash-index.js';
import type { FinishedAnswer } from './answer.js';

const MOST_ROWS_TOGETHER = 10_000;

/** How many of the first answers cannot bear on each other: they are of one run, and share no stream and no key. */
export function countIndependent(answers: readonly FinishedAnswer[]): number {
  const streams = new Set<string>();
  let rows = 0;
  const fitting = countLeading(answers, (answer) => {
    const stream = JSON.stringify([answer.stream.source, answer.stream.partition]);
    if (answer.run !== answers[0]?.run || streams.has(stream)) return false;
    streams.add(stream);
    rows += answer.rows.size;
    return rows <= MOST_ROWS_TOGETHER || streams.size === 1;
  });
  if (fitting <= 1) return fitting;
  const keys = new HashIndex('keyHash');
  return countLeading(answers.slice(0, fitting), (answer) => {
    const known = keys.size;
    return keys.add(answer.rows.all).every((number) => number >= known);
  });
}

function countLeading<T>(items: readonly T[], accepts: (item: T) => boolean): number {
  const first = items.findIndex((item) => !accepts(item));
  return first < 0 ? items.length : first;
}
