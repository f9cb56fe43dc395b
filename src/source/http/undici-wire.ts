import { lookup } from 'node:dns';
import { setMaxListeners } from 'node:events';
import type { LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import { Agent, type Dispatcher } from 'undici';
import { version } from '../../core/package-version.js';
import { onAbort } from './abortable.js';
import { notFollowed, reachOf } from './addresses.js';
import { basicFromUrl } from './credentials.js';
import { type Incoming, type Outgoing, ROBOTS_NAME, type Wire } from './wire.js';

/** The time to connect to one of a host's addresses before the next is tried. Node's 250 ms is too short for a far host. */
const ADDRESS_TIMEOUT = 3000;
/** undici's own time limits are off, as the caller times the whole answer. */
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 256 * 1024 };

/** The connection waits while this many bytes of a body are not yet taken. */
const MOST_UNREAD = 1024 * 1024;

/** A name may resolve to a public address when a link is checked, and to a private one a moment later. */
export const onlyPublic =
  (resolve: LookupFunction): LookupFunction =>
  (hostname, options, done) =>
    resolve(hostname, options, (error, found, family) => {
      const addresses = error ? [] : typeof found === 'string' ? [found] : found.map(({ address }) => address);
      const refused = addresses.map(reachOf).find((reach) => reach !== 'public');
      done(refused ? notFollowed(hostname, refused) : error, found, family);
    });

export function createUndiciWire(): Wire {
  const closing = new AbortController();
  // Destroying an agent leaves a socket that is still connecting open; the signal ends those too.
  const connect = { signal: closing.signal, timeout: 30_000, autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT };
  setMaxListeners(0, closing.signal);
  const direct = new Agent({ ...OPTIONS, connect });
  const guarded = new Agent({ ...OPTIONS, connect: { ...connect, lookup: onlyPublic(lookup) } });
  const tunnels = new Map<string, Dispatcher>();

  const tunnelThrough = async ({ href }: URL) => {
    // The command's bundle has only `Agent` at its start.
    const { ProxyAgent } = (await import('undici')).default;
    closing.signal.throwIfAborted();
    const tunnel = tunnels.get(href) ?? new ProxyAgent({ ...OPTIONS, uri: href, proxyTls: connect });
    tunnels.set(href, tunnel);
    return tunnel;
  };

  return {
    defaultHeaders: {
      'user-agent': `${ROBOTS_NAME}/${version}`,
      accept: '*/*',
      'accept-encoding': 'gzip, deflate, br',
    },
    send(request) {
      const { url, proxy, headers } = request;
      const path = url.pathname + url.search;
      if (!proxy) return dispatch(request.publicOnly ? guarded : direct, url.origin, path, request);
      if (url.protocol !== 'http:' || proxy.protocol !== 'http:') {
        return tunnelThrough(proxy).then((tunnel) => dispatch(tunnel, url.origin, path, request));
      }
      // Many proxies open tunnels to port 443 only.
      const login = proxy.username && { 'proxy-authorization': basicFromUrl(proxy) };
      const forwarded = { ...request, headers: { host: url.host, ...headers, ...login }, onSent() {} };
      return dispatch(direct, proxy.origin, url.origin + path, forwarded).then(
        (answer) => {
          if (answer.status !== 407) request.onSent();
          return answer;
        },
        (error) => {
          if (request.signal.aborted) request.onSent();
          throw error;
        },
      );
    },
    async close() {
      const destroyed = [direct, guarded, ...tunnels.values()].map((agent) => agent.destroy());
      closing.abort();
      await Promise.allSettled(destroyed);
    },
  };
}

function dispatch(dispatcher: Dispatcher, origin: string, path: string, request: Outgoing): Promise<Incoming> {
  const { method, headers, signal } = request;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let underWay: Dispatcher.DispatchController | undefined;
    const body = new Readable({ highWaterMark: MOST_UNREAD, read: () => underWay?.resume() }).on('error', () => {});
    const fail = (error: Error) => {
      reject(error);
      body.destroy(error);
    };
    onAbort(signal, () => {
      underWay?.abort(signal.reason);
      fail(signal.reason);
    });
    dispatcher.dispatch(
      { origin, path, method, headers, body: request.body },
      {
        onRequestStart(controller) {
          if (signal.aborted) return controller.abort(signal.reason);
          // undici queues a request again when it resets a connection itself. Whether to retry is the caller's decision.
          if (underWay) return controller.abort(new Error('the connection was reset'));
          underWay = controller;
          request.onStart();
          request.onSent();
        },
        onResponseStart(_, status, { 'set-cookie': cookies = [], ...others }) {
          if (status < 200) return;
          const joined = Object.entries(others).map(([name, value = '']) => [
            name,
            typeof value === 'string' ? value : [...new Set(value)].join(', '),
          ]);
          resolve({ status, headers: Object.fromEntries(joined), setCookies: [cookies].flat(), body });
        },
        onResponseData(controller, chunk) {
          if (!body.push(chunk)) controller.pause();
        },
        onResponseEnd() {
          underWay = undefined;
          body.push(null);
        },
        onResponseError: (_, error) => fail(error),
      },
    );
  });
}
