import { DAY } from '../model/duration.js';
import { toTime, toUnits } from '../model/grid.js';
import { intersect, type Span, union } from '../model/span.js';
import { lifeOf } from '../plan/coverage.js';
import type { Question, Settled, SettleOptions } from '../store/store.js';
import { walkSpans } from './archive.js';
import { runCatalogue } from './catalogue.js';
import type { Running } from './running.js';
import { labelOf, type Stream, unitsInDay } from './stream.js';

const MOST_ROUNDS = 3;
/** Days this near to each other are asked for together. */
const NEAR_DAYS = 14;

/** Asks what amendments and withdrawals need to know, and makes them. Gives the questions that are still open. */
export async function settleRun(
  run: Running,
  streams: readonly Stream[],
  options: SettleOptions,
): Promise<Settled & { open: Question[] }> {
  let questions = await run.store.questions(options);
  const wereAny = questions.length > 0;
  for (let round = 0; round < MOST_ROUNDS && questions.length > 0; round++) {
    for (const stream of streams.filter((each) => !run.leftAlone.has(labelOf(each)))) {
      const own = questions.filter(
        ({ stream: { source, partition } }) => source === stream.name.source && partition === stream.name.partition,
      );
      if (own.length > 0)
        await askAgain(
          run,
          stream,
          own.flatMap(({ span }) => span ?? []),
        );
    }
    questions = await run.store.questions(options);
  }
  const settled = await run.store.settle(options);
  return { ...settled, open: wereAny ? await run.store.questions(options) : [] };
}

async function askAgain(run: Running, stream: Stream, spans: readonly Span[]): Promise<void> {
  const { source, grid } = stream;
  if (source.kind === 'catalogue') await runCatalogue(run, [stream]);
  if (source.kind !== 'archive') return;
  // A source may file a row under the unit next to its own.
  const widened = spans
    .map((span) => toUnits(grid, span))
    .map(({ start, end }) => ({ start: start - 1, end: end + 1 }));
  const merged = union(
    widened,
    source.filePerUnit ? 0 : Math.min(NEAR_DAYS, source.window.max / DAY / 4) * unitsInDay(source),
  );
  const wanted = intersect(
    merged.map((units) => toTime(grid, units)),
    [lifeOf(source, run.now)],
  );
  // Misses in the added units would each call for their own neighbours, without end.
  if (wanted.length > 0) await walkSpans(run, stream, wanted, { coveredBefore: [], missesWithin: spans });
}
