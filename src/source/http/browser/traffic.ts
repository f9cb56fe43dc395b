import { createHash } from 'node:crypto';
import type { Page, Request, Route } from 'playwright-core';
import { getPublicSuffix } from 'tough-cookie';
import { Failure } from '../../../core/failure.js';
import { CLIENT_ERRORS, type Fetch, type HttpCall } from '../call.js';
import type { HttpAnswer } from '../client.js';
import type { ClientContext } from '../context.js';
import type { Cookies } from '../cookies.js';
import { mirrorCookies } from './page-cookies.js';

/** Images, fonts, media and beacons hold no records, and each would cost the site a request. */
const LOADED = ['document', 'script', 'stylesheet', 'xhr', 'fetch'];
const NOT_SENT = /^(cookie|host|connection|content-length|accept-encoding|user-agent|sec-ch-|proxy-|:)/;
const NOT_PASSED_BACK = /^(content-encoding|content-length|transfer-encoding|connection|alt-svc|link|location)$/;
const REFUSALS = [401, 403, 405, 407, 408, 429, 451];
/** A request that got the same answer this often is a poll, and the page is not waiting for it. */
const POLL_REPEATS = 3;
const MOST_ASSET_BYTES = 64 * 1024 * 1024;

export interface Network {
  readonly context: ClientContext;
  readonly fetch: Fetch;
  readonly cookies: Cookies;
  /** Scripts and style sheets, fetched once for all pages. */
  readonly assets: { readonly answers: Map<string, HttpAnswer>; bytes: number };
}

export interface Traffic {
  underWay: number;
  started: number;
  /** A request failed that the page's records may depend on. */
  failure?: unknown;
  /** A request failed that is more likely an advertisement's or a tracker's. It counts only where records are lacking. */
  minorFailure?: Failure;
  /** The answer that the page now shown came from. */
  document: HttpAnswer;
  /** Awaited before the page gets data, as the page may then drop the rows that it shows. */
  beforeData?: () => Promise<void>;
}

const siteOf = ({ hostname }: URL) => getPublicSuffix(hostname, { ignoreError: true }) ?? hostname;

/** Makes every request of the page through the client, beginning with `first`, which is already answered. */
export async function routeTraffic(
  page: Page,
  first: HttpAnswer,
  signal: AbortSignal,
  network: Network,
): Promise<Traffic> {
  const { context, fetch, assets } = network;
  const traffic: Traffic = { underWay: 0, started: 0, document: first };
  const cookies = mirrorCookies(page.context(), network.cookies);
  const answers = CLIENT_ERRORS.filter((status) => ![...REFUSALS, ...context.source.http.throttled].includes(status));
  const repeats = new Map<string, { digest: string; times: number }>();
  let arriving: HttpAnswer | undefined = first;

  const isMain = (request: Request) => request.isNavigationRequest() && request.frame() === page.mainFrame();
  const isData = (request: Request) => ['xhr', 'fetch'].includes(request.resourceType());
  const keyOf = (request: Request) => `${request.method()} ${request.url()} ${request.postData()}`;

  function callOf(request: Request): HttpCall {
    const [url, foundAt] = [new URL(request.url()), new URL(traffic.document.url)];
    const headers = Object.entries(request.headers()).filter(
      ([name, value]) => !NOT_SENT.test(name) && (url.origin === foundAt.origin || !context.secrets.holdsSecret(value)),
    );
    const body = request.postDataBuffer() ?? undefined;
    const sent = { url, foundAt, method: request.method(), headers: Object.fromEntries(headers), body };
    return { ...sent, purpose: 'page_part', answers: isMain(request) ? [] : answers, signal };
  }

  async function answerTo(request: Request): Promise<HttpAnswer> {
    const call = callOf(request);
    const isAsset = ['script', 'stylesheet'].includes(request.resourceType());
    const cached = isAsset && assets.answers.get(call.url.href);
    if (cached) return cached;
    await cookies.fromPage(call.url);
    const answer = await fetch(call, (whole) => whole);
    const reusable = !/no-store|no-cache|max-age=0/.test(answer.headers['cache-control'] ?? '');
    if (isAsset && reusable && answer.status === 200 && assets.bytes < MOST_ASSET_BYTES) {
      assets.answers.set(call.url.href, answer);
      assets.bytes += answer.body.length;
    }
    return answer;
  }

  async function navigate(route: Route, request: Request): Promise<void> {
    const arrived = arriving;
    arriving = undefined;
    const answer = arrived ?? (await answerTo(request));
    if (!arrived && answer.url !== request.url()) {
      // Chromium would follow a real redirect past this handler.
      arriving = answer;
      const target = JSON.stringify(answer.url).replaceAll('<', '\\u003c');
      return route.fulfill({ contentType: 'text/html', body: `<script>location.replace(${target})</script>` });
    }
    traffic.document = answer;
    return fulfil(route, answer);
  }

  async function load(route: Route, request: Request): Promise<void> {
    const answer = await answerTo(request);
    if (answer.status >= 400 && request.resourceType() === 'script') {
      traffic.minorFailure = ofPart(request, new Failure('failed', `HTTP ${answer.status}`));
    }
    if (isData(request)) {
      const digest = createHash('sha1').update(answer.body).digest('hex');
      const before = repeats.get(keyOf(request));
      repeats.set(keyOf(request), { digest, times: before?.digest === digest ? before.times + 1 : 1 });
      await traffic.beforeData?.();
    }
    return fulfil(route, answer);
  }

  async function fulfil(route: Route, { url, status, headers, body }: HttpAnswer): Promise<void> {
    await cookies.toPage(new URL(url));
    const passed = Object.entries(headers).filter(
      ([name]) => !NOT_PASSED_BACK.test(name) || (name === 'link' && isData(route.request())),
    );
    await route.fulfill({ status, headers: Object.fromEntries(passed), body });
  }

  function note(request: Request, error: unknown): void {
    if (!(error instanceof Failure)) {
      // A page may call off a request, or leave, before its answer is there.
      if (!request.failure()) traffic.failure ??= error;
      return;
    }
    const sameSite = siteOf(new URL(request.url())) === siteOf(new URL(traffic.document.url));
    const type = request.resourceType();
    const needed = isData(request) ? sameSite || error.kind !== 'blocked' : type === 'script' && sameSite;
    if (needed || isMain(request)) traffic.failure ??= ofPart(request, error);
    else if (type !== 'stylesheet') traffic.minorFailure = ofPart(request, error);
  }

  await page.context().routeWebSocket(/./, (socket) => {
    traffic.minorFailure = new Failure('failed', 'the page asks for a WebSocket, which is not opened');
    return socket.close();
  });
  await page.context().route(/./, async (route, request) => {
    const isFrame = request.resourceType() === 'document' && !isMain(request);
    if (isFrame || !LOADED.includes(request.resourceType())) return route.abort().catch(() => {});
    const weight = (repeats.get(keyOf(request))?.times ?? 0) < POLL_REPEATS ? 1 : 0;
    traffic.underWay += weight;
    traffic.started += weight;
    try {
      await (isMain(request) ? navigate(route, request) : load(route, request));
    } catch (error) {
      note(request, error);
      await route.abort().catch(() => {});
    } finally {
      traffic.underWay -= weight;
    }
  });
  return traffic;
}

/** The failure of a request that the page made. It has no status, which would be taken for the page's own. */
function ofPart(request: Request, { kind, message, details }: Failure): Failure {
  const { host, pathname } = new URL(request.url());
  return new Failure(kind, `the page's request for ${host}${pathname} failed: ${message}`, { halts: details.halts });
}
