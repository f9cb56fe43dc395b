// What can go wrong with the answers of one run.
import { DAY } from '../../../src/core/duration.js';
import { contains, overlaps, type Span } from '../../../src/core/span.js';
import { LEAST_CAP } from '../../../src/coverage/judge/answer.js';
import type { Fault, Life } from './life.js';
import type { RunFacts } from './oracle.js';
import { lookbackOf } from './setup.js';
import { EMPTY_PAGE, errorReply, matching, offsetOf, type Query, type Reply } from './site.js';
import type { Item } from './world.js';

/** Applies a fault to `count` of the requests that pass a test, after `skipped` of them. */
function sometimes(skipped: number, count: number, fault: Fault, test = (_: Query) => true): Fault {
  let seen = 0;
  return (query, serve, run) => {
    const strikes = test(query) && ++seen > skipped && seen <= skipped + count;
    return strikes ? fault(query, serve, run) : serve(query);
  };
}

const isFirstPage = (query: Query) => query.isFirstPage;
const isLaterPage = (query: Query) => !query.isFirstPage;

/** Notes records that no run could miss. They are lost for good where no later update has to ask for their time. */
function hide({ setup, oracle }: Life, run: RunFacts, items: readonly Item[]): void {
  for (const item of items) {
    run.hidden.add(item);
    const isFinal = setup.kind === 'feed' || (setup.kind === 'archive' && item.at < run.startedAt - lookbackOf(setup));
    if (isFinal) oracle.undetectable.add(item);
  }
}

const MAINTENANCE = { status: 200, text: '<html><body><h1>Wartungsarbeiten</h1></body></html>' };

const anyFailure = ({ dice }: Life): Reply =>
  dice.oneOf([
    errorReply(500),
    errorReply(503),
    errorReply(403),
    { status: 200, text: '{"data":[{"id":1,' },
    MAINTENANCE,
  ]);

export function outage(life: Life): Fault {
  const reply = anyFailure(life);
  return sometimes(life.dice.between(1, 6) - 1, life.dice.oneOf([1, 2, 5, Infinity]), () => reply);
}

export function failingPage(life: Life): Fault {
  const reply = anyFailure(life);
  return sometimes(life.dice.between(1, 3) - 1, life.dice.oneOf([1, 2, 4, Infinity]), () => reply, isLaterPage);
}

export const expiringCursor = ({ dice }: Life): Fault =>
  sometimes(dice.between(1, 3) - 1, dice.oneOf([1, 3, Infinity]), () => errorReply(400), isLaterPage);

/** The paging has to start again, and the source is down by then. */
export function outageAfterRestart({ dice }: Life): Fault {
  let laterPages = dice.between(1, 2);
  return (query, serve) => {
    if (laterPages === 0) return errorReply(500);
    return !query.isFirstPage && --laterPages === 0 ? errorReply(400) : serve(query);
  };
}

/** From some page on, a site shows a page without records, which does not say in English that it is down. */
export function maintenancePage(life: Life): Fault {
  const { setup, world, oracle, dice } = life;
  const first = dice.between(1, 3);
  return (query, serve, run) => {
    if (Number(query.url.searchParams.get('page')) < first) return serve(query);
    // Where it hides only records that are new, it cannot be told from the end of the pages.
    const rest = matching(setup, world, query).slice((first - 1) * setup.pageSize);
    if (!rest.some((item) => oracle.isStored(item))) hide(life, run, rest);
    return MAINTENANCE;
  };
}

export const emptyPage = ({ dice }: Life): Fault =>
  sometimes(dice.between(1, 3) - 1, 1, (query, serve) => ({ ...serve(query), items: [] }), isLaterPage);

/** A feed's total of 0 is believed. What it hides is owed by the runs after it. */
function blank({ setup, world }: Life, query: Query, run: RunFacts): Reply {
  if (setup.kind === 'feed' && setup.total !== null)
    for (const item of matching(setup, world, query)) run.hidden.add(item);
  return EMPTY_PAGE;
}

/** One answer has no rows. Where it should have had only a few, the silence is not odd. */
export function falseEmpty(life: Life, skipped = life.dice.between(1, 3) - 1): Fault {
  const empty: Fault = (query, _serve, run) => {
    const rows = matching(life.setup, life.world, query);
    if (life.setup.kind === 'archive' && rows.length < LEAST_CAP) hide(life, run, rows);
    return blank(life, query, run);
  };
  return sometimes(skipped, 1, empty, isFirstPage);
}

export const blankFrom = (life: Life, skipped: number): Fault =>
  sometimes(skipped, Infinity, (query, _serve, run) => blank(life, query, run));

/** Every window that touches the days gets this reply. */
export const badDays =
  (days: Span, reply: Reply): Fault =>
  (query, serve) =>
    overlaps(query.span, days) ? reply : serve(query);

export const badDay = (day: number, reply: Reply): Fault => badDays({ start: day, end: day + DAY }, reply);

/** Every answer lacks the rows of a stretch. It is a hole that is there again when it is asked for by itself. */
export function blankStretch(life: Life, stretch: Span): Fault {
  const hides = ({ at }: Item) => contains(stretch, at);
  return (query, serve, run) => {
    hide(life, run, life.world.served().filter(hides));
    return serve({ ...query, hides });
  };
}

export const replicaOf =
  (asOf: number): Fault =>
  (query, serve) =>
    serve({ ...query, asOf });

/** One answer, with all its pages, comes from a cache. */
export function staleAnswer({ dice }: Life, asOf: number): Fault {
  const stale = dice.between(1, 3);
  const numbers = new Map<string, number>();
  let answers = 0;
  return (query, serve) => {
    const window = JSON.stringify([query.span, query.partition]);
    if (query.isFirstPage) numbers.set(window, ++answers);
    return serve(numbers.get(window) === stale ? { ...query, asOf } : query);
  };
}

export const insertionBetweenPages = (life: Life): Fault =>
  sometimes(
    life.dice.between(1, 3) - 1,
    1,
    (query, serve) => {
      if (contains(query.span, life.world.now)) life.world.publish();
      return serve(query);
    },
    isLaterPage,
  );

/** A recent row of a page that was read is deleted, so the first row of the next page moves up. */
export function deletionBetweenPages(life: Life): Fault {
  const { setup, world, dice } = life;
  let hasDeleted = false;
  return (query, serve, run) => {
    if (hasDeleted || query.isFirstPage) return serve(query);
    const rows = matching(setup, world, query);
    const offset = offsetOf(setup, rows, query);
    const recent = rows.slice(0, offset).filter(({ at }) => at > world.now - lookbackOf(setup) / 2);
    if (recent.length > 0) {
      hasDeleted = true;
      world.delete(dice.oneOf(recent));
      // A feed is read once, and so is a catalogue with page numbers. Only a total shows the move there.
      const counts = setup.paging === 'page' || (setup.paging === 'offset' && setup.kind === 'feed');
      if (counts && setup.kind !== 'archive' && !setup.total) hide(life, run, rows.slice(offset, offset + 1));
    }
    return serve(query);
  };
}
