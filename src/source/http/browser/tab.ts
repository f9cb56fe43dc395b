import { setTimeout as pause } from 'node:timers/promises';
import { formatDuration } from '../../../core/duration.js';
import { CannotRunError, messageOf, UsageError } from '../../../core/errors.js';
import { Failure } from '../../../core/failure.js';
import { startTimer } from '../../../core/time-limit.js';
import { excerpt } from '../../../records/text.js';
import { tooLarge } from '../../large/size-limits.js';
import { abortable, scopeOf } from '../abortable.js';
import { QUOTED_LENGTH } from '../body-text.js';
import type { HttpAnswer } from '../client.js';
import { HttpFailure } from '../http-failure.js';
import type { Chromium } from './chromium.js';
import { findMoreButton, look, type PageSnapshot, pressMore, scrollOnce } from './in-page.js';
import { type Network, routeTraffic, type Traffic } from './traffic.js';

const POLL = 25;
/** A page that keeps changing with no request under way has a clock or an animation in it. It counts as loaded after this long. */
const LONGEST_RESTLESS = 10_000;
const MOST_REQUESTS = 300;

/** One page in a browser profile of its own. It waits in real time, as the page's timers do. */
export interface Tab {
  readonly traffic: Traffic;
  /** Waits until there has been no request and no change of records for `quiet` ms, or `quietWhenEmpty` ms where there is no record yet. */
  settle(quiet: number, quietWhenEmpty?: number): Promise<PageSnapshot>;
  snapshot(): Promise<PageSnapshot & { readonly answer: HttpAnswer }>;
  scroll(): Promise<boolean>;
  /** Presses the button of `pagination.more`. False where the page shows none. */
  pressMore(): Promise<boolean>;
  /** The label of a button after the records that seems to load more. */
  findMoreButton(): Promise<string | null>;
  close(): Promise<void>;
}

export async function openTab(
  browser: Chromium,
  network: Network,
  first: HttpAnswer,
  selector: string | undefined,
): Promise<Tab> {
  const { source, signal: runSignal } = network.context;
  const { timeout, max_body } = source.http;
  const life = scopeOf(runSignal);
  const timedOut = (why: string) =>
    new HttpFailure(
      'timeout',
      { event: 'timed out', detail: `${why}, and http.timeout is ${formatDuration(timeout)}` },
      { retryable: true },
    );

  /** A script that never yields would hang any call into the page. */
  async function within<T>(work: Promise<T>, limit = timeout): Promise<T> {
    const scope = scopeOf(life.signal);
    const timer = startTimer(limit, () => scope.end(timedOut('the page does not respond')));
    try {
      return await abortable(work, scope.signal);
    } catch (error) {
      life.signal.throwIfAborted();
      throw asFailure(error, browser, network);
    } finally {
      clearTimeout(timer);
      scope.end();
    }
  }

  const settings = {
    serviceWorkers: 'block',
    acceptDownloads: false,
    locale: 'en-US',
    timezoneId: source.timezone,
  } as const;
  const profile = await within(browser.newContext({ ...settings, viewport: { width: 1280, height: 1024 } }), Infinity);
  const close = async () => {
    life.end();
    await profile.close().catch(() => {});
  };
  try {
    const page = await within(profile.newPage(), Infinity);
    const traffic = await within(routeTraffic(page, first, life.signal, network), Infinity);
    await within(page.goto(first.url, { waitUntil: 'commit', timeout: 0 }));

    /** A navigation ends any script that is running in the page. */
    async function evaluate<T>(script: string): Promise<T> {
      for (let tries = 1; ; tries++) {
        try {
          return await within(page.evaluate<T>(script));
        } catch (error) {
          if (tries === 10 || !/context was destroyed|navigat/i.test(messageOf(error))) throw error;
        }
      }
    }

    async function settle(quiet: number, quietWhenEmpty = quiet): Promise<PageSnapshot> {
      const startedBefore = traffic.started;
      let [state, stillSince, idleSince, idleBefore] = ['', performance.now(), performance.now(), 0];
      let started = traffic.started;
      for (;;) {
        const seen = await evaluate<PageSnapshot>(look(selector, false));
        if (traffic.failure) throw asFailure(traffic.failure, browser, network);
        const now = performance.now();
        const busy = traffic.underWay > 0 || traffic.started !== started;
        if (busy || seen.state !== state) stillSince = now;
        // Requests have time limits of their own, and their wait for a turn does not count.
        if (busy) [idleBefore, idleSince] = [idleBefore + (traffic.underWay > 0 ? 0 : now - idleSince), now];
        [state, started] = [seen.state, traffic.started];
        const idle = now - idleSince;
        if (!busy && now - stillSince >= (seen.count === 0 ? quietWhenEmpty : quiet)) return seen;
        if (idle >= LONGEST_RESTLESS) return seen;
        if (idleBefore + idle > timeout + quietWhenEmpty) throw timedOut('the page does not come to rest');
        if (started - startedBefore > MOST_REQUESTS) {
          throw new Failure('failed', `the page does not come to rest: it made more than ${MOST_REQUESTS} requests`);
        }
        await abortable(pause(POLL), life.signal);
      }
    }

    async function snapshot() {
      const seen = await evaluate<PageSnapshot>(look(selector, true));
      const body = Buffer.from(seen.markup);
      if (body.length > max_body) throw tooLarge(max_body);
      const { 'content-encoding': _, 'content-length': __, ...others } = traffic.document.headers;
      const headers = { ...others, 'content-type': 'text/html; charset=utf-8' };
      return { ...seen, answer: { url: page.url(), status: traffic.document.status, headers, body } };
    }

    async function press(): Promise<boolean> {
      const more = source.pagination?.more;
      const isPressed = more ? await evaluate<boolean | null>(pressMore(more)) : false;
      if (isPressed === null) throw new Failure('failed', `\`pagination.more\` (${more}) is no CSS selector`);
      return isPressed;
    }

    return {
      traffic,
      settle,
      snapshot,
      scroll: () => evaluate(scrollOnce(selector)),
      pressMore: press,
      findMoreButton: () => evaluate(findMoreButton(selector)),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function asFailure(error: unknown, browser: Chromium, { context }: Network): Error {
  if (error instanceof Failure || error instanceof UsageError || error instanceof CannotRunError) return error;
  if (!browser.isConnected())
    return new CannotRunError('The browser quit. See whether memory ran out, and run the command again.');
  return new Failure('failed', `the browser failed: ${excerpt(context.redact(messageOf(error)), QUOTED_LENGTH)}`, {
    retryable: true,
  });
}
