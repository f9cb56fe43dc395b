import { Failure } from '../../core/failure.js';
import { checkScheme } from './addresses.js';
import type { Chromium } from './browser/chromium.js';
import type { Renderer } from './browser/renderer.js';
import type { Fetch, HttpCall } from './call.js';
import type { HttpClient, HttpRequest } from './client.js';
import type { ClientContext } from './context.js';
import { createCookies } from './cookies.js';
import { createCredentials } from './credentials.js';
import { createExchange } from './exchange.js';
import { createProxyPool } from './proxy-pool.js';
import { followRedirects } from './redirects.js';
import { withRetries } from './retry.js';
import { createRobots, type RobotsCache } from './robots.js';
import { createSession } from './session.js';

/** Stacks the layers: retries and proxies, then the login, then redirects and robots.txt, then the paced exchange. */
export function createSourceClient(
  context: ClientContext,
  robotsCache: RobotsCache,
  chromium: () => Promise<Chromium>,
): HttpClient {
  // Logins and robots.txt are fetched through the stack that they are part of.
  const fetch: Fetch = (call, read) => stack(call, read);
  const credentials = createCredentials(context.source, context.secrets);
  const cookies = createCookies(context, credentials.isOwnOrigin);
  const session = createSession(context, fetch);
  const robots = createRobots(context, robotsCache, fetch);
  const send = followRedirects(context, credentials, robots, createExchange(context, credentials, cookies, session));
  const stack = withRetries(context, createProxyPool(context), session.around(send, credentials.isOwnOrigin));

  let renderer: Promise<Renderer> | undefined;
  const browser = () => {
    renderer ??= Promise.all([chromium(), import('./browser/renderer.js')]).then(([browser, { createRenderer }]) =>
      createRenderer({ context, browser, fetch, cookies }),
    );
    return renderer;
  };

  const throwRedacted = (error: unknown): never => {
    context.signal.throwIfAborted();
    throw error instanceof Failure ? new Failure(error.kind, context.redact(error.message), error.details) : error;
  };

  return {
    async fetch(request, read) {
      try {
        const call = callOf(request, context.signal);
        if (call.isFromCode) credentials.noteAsked(call.url);
        return await (request.render
          ? (await browser()).render(call, request.render.records, read)
          : fetch(call, read));
      } catch (error) {
        return throwRedacted(error);
      }
    },
    async *scroll(request) {
      try {
        yield* (await browser()).scroll(callOf(request, context.signal), request.render?.records);
      } catch (error) {
        throwRedacted(error);
      }
    },
  };
}

function callOf(request: HttpRequest, signal: AbortSignal): HttpCall {
  const { url, method, body, foundAt, answers, retryTimeouts, sendOnce, overflow } = request;
  const parsed = URL.parse(url, foundAt);
  if (!parsed) throw new Failure('failed', 'a link is not followed: it is not a URL');
  checkScheme(parsed);
  return {
    purpose: 'records',
    url: parsed,
    method,
    headers: body && { 'content-type': body.contentType },
    body: body && Buffer.from(body.text),
    foundAt: foundAt === undefined ? undefined : new URL(foundAt),
    answers,
    retryTimeouts,
    sendOnce,
    overflow,
    signal,
    ...(request.fromCode && { ...request.fromCode, isFromCode: true }),
  };
}
