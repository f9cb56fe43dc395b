import { setTimeout as pause } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Failure } from '../../../core/failure.js';
import { excerpt } from '../../../records/text.js';
import type { HttpCall } from '../call.js';
import type { HttpAnswer } from '../client.js';
import { refusalIn } from '../refusal.js';
import type { Chromium } from './chromium.js';
import { openTab, type Tab } from './tab.js';
import type { Network } from './traffic.js';

/** How long a page has to be still, in milliseconds: after loading, after a scroll, and before it counts as empty. */
const QUIET = 400;
const QUIET_AFTER_SCROLL = 100;
const QUIET_WHEN_EMPTY = 2500;
/** A page that grows as it is scrolled but shows no new record has no end. */
const MOST_FRUITLESS_SCROLLS = 500;
/** A button that stays after this many presses with no new record has no more to load. */
const MOST_FRUITLESS_PRESSES = 2;
const ACCEPT = 'text/html,application/xhtml+xml,*/*;q=0.8';

export interface Renderer {
  render<T>(call: HttpCall, selector: string | undefined, read: (answer: HttpAnswer) => T | Promise<T>): Promise<T>;
  scroll(call: HttpCall, selector: string | undefined): AsyncIterable<HttpAnswer>;
}

export function createRenderer({
  browser,
  ...rest
}: Omit<Network, 'assets'> & { readonly browser: Chromium }): Renderer {
  const network: Network = { ...rest, assets: { answers: new Map(), bytes: 0 } };
  const { context, fetch } = network;
  const { http } = context.source;
  const tabs = pLimit(http.concurrency);
  const asPage = (call: HttpCall): HttpCall => ({ ...call, headers: { accept: ACCEPT, ...call.headers } });
  /** An answer such as a 204, or a 404 that means "no records", has nothing to render. */
  const isPage = ({ status }: HttpAnswer) => status < 300 && status !== 204;

  /** A page without records is an empty answer only if nothing went wrong on the way to it. */
  async function loaded(tab: Tab, call: HttpCall): Promise<HttpAnswer> {
    await tab.settle(QUIET, QUIET_WHEN_EMPTY);
    const { count, answer } = await tab.snapshot();
    if (count > 0) return answer;
    const circumstances = {
      source: context.source,
      answers: call.answers ?? [],
      atOwnOrigin: true,
      workedBefore: false,
      redact: context.redact,
    };
    const failure = refusalIn(answer, circumstances) ?? (count === 0 ? tab.traffic.minorFailure : undefined);
    if (failure) throw failure;
    return answer;
  }

  return {
    render: (call, selector, read) =>
      tabs(() =>
        fetch(asPage(call), async (first) => {
          if (!isPage(first)) return read(first);
          const tab = await openTab(browser, network, first, selector);
          return read(await loaded(tab, call).finally(tab.close));
        }),
      ),

    async *scroll(call, selector) {
      const { first, tab, news } = await fetch(asPage(call), async (first) => {
        if (!isPage(first)) return { first };
        const tab = await openTab(browser, network, first, selector);
        const news = watchRecords(tab);
        try {
          return { first: await loaded(tab, call), tab, news };
        } catch (error) {
          await tab.close();
          throw error;
        }
      });
      if (!tab) return yield first;
      try {
        let any = false;
        for await (const answer of scrollToEnd(tab, news)) {
          any = true;
          yield answer;
        }
        if (!any) yield first;
      } finally {
        await tab.close();
      }
    },
  };
}

/** Gives a function that hands over the snapshots, since it was last called, that show a record not shown before. */
function watchRecords(tab: Tab): () => Promise<HttpAnswer[]> {
  const shown = new Set<string>();
  const kept: HttpAnswer[] = [];
  const keep = async () => {
    const { count, marks, answer } = await tab.snapshot();
    if (count === 0 || marks.every((mark) => shown.has(mark))) return;
    for (const mark of marks) shown.add(mark);
    kept.push(answer);
  };
  // A page that is waiting for a synchronous request cannot be looked at, and must get its answer all the same.
  tab.traffic.beforeData = () => Promise.race([keep(), pause(QUIET_WHEN_EMPTY, undefined, { ref: false })]);
  return () => keep().then(() => kept.splice(0));
}

/** A list that ends at a button which nothing presses is not whole. */
async function refuseMoreButton(tab: Tab): Promise<void> {
  const label = await tab.findMoreButton();
  if (label === null) return;
  throw new Failure(
    'failed',
    `the list ends at a button ("${excerpt(label)}"). Set \`pagination.more\` to its selector`,
  );
}

async function* scrollToEnd(tab: Tab, news: () => Promise<HttpAnswer[]>): AsyncIterable<HttpAnswer> {
  const { traffic } = tab;
  yield* await news();
  traffic.minorFailure = undefined;
  let wasStuck = false;
  let presses = 0;
  for (let fruitless = 0; fruitless < MOST_FRUITLESS_SCROLLS; fruitless++) {
    const moved = await tab.scroll();
    const isPressed = !moved && presses < MOST_FRUITLESS_PRESSES && (await tab.pressMore());
    if (isPressed) presses++;
    await tab.settle(!moved && wasStuck ? QUIET_WHEN_EMPTY : isPressed ? QUIET : QUIET_AFTER_SCROLL);
    const found = await news();
    if (found.length > 0) [fruitless, presses, traffic.minorFailure] = [0, 0, undefined];
    yield* found;
    const stuck = !moved && found.length === 0;
    if (stuck && wasStuck) {
      const failure = traffic.failure ?? traffic.minorFailure;
      if (failure) throw failure;
      // While it waited, the page may have grown below what is in view.
      const goesOn = (await tab.scroll()) || (presses++ < MOST_FRUITLESS_PRESSES && (await tab.pressMore()));
      if (!goesOn) return presses > MOST_FRUITLESS_PRESSES ? undefined : refuseMoreButton(tab);
      await tab.settle(QUIET_AFTER_SCROLL);
      const late = await news();
      if (late.length > 0) presses = 0;
      yield* late;
    }
    wasStuck = stuck && !wasStuck;
  }
  throw new Failure('failed', `the page has no end: ${MOST_FRUITLESS_SCROLLS} scrolls brought no new record`);
}
