import type { HttpMethod, Impit } from 'impit';
import { CannotRunError, messageOf } from '../model/errors.js';
import type { Wire } from './wire.js';

/** The caller times the whole answer. */
const NO_TIMEOUT = 2 ** 31 - 1;

export async function createImpitWire(browser: 'chrome' | 'firefox'): Promise<Wire> {
  const impit = await import('impit').catch(() => {
    throw new CannotRunError(
      '`http.impersonate` needs the optional package impit, which is missing or has no build for this machine. Run `npm install impit` where backfill is installed.',
    );
  });
  const clients = new Map<string | undefined, Impit>();
  const clientFor = (proxyUrl: string | undefined) => {
    const options = { browser, proxyUrl, followRedirects: false, vanillaFallback: false, timeout: NO_TIMEOUT };
    const client = clients.get(proxyUrl) ?? withoutSystemProxy(() => new impit.Impit(options));
    clients.set(proxyUrl, client);
    return client;
  };

  return {
    defaultHeaders: {},
    async send({ url, method, headers, body, proxy, signal, onStart, onSent }) {
      const client = clientFor(proxy?.href);
      onStart();
      const response = await client
        .fetch(url.href, { method: method as HttpMethod, headers, body, signal })
        .catch((error) => {
          const neverLeft = error instanceof impit.ConnectError || error instanceof impit.ProxyError;
          if (signal.aborted || !(neverLeft || proxy || /\bConnect\b/.test(messageOf(error)))) onSent();
          throw error;
        });
      if (response.status !== 407) onSent();
      const { 'set-cookie': _, ...others } = Object.fromEntries(response.headers);
      // impit undoes these itself, and leaves the header in place.
      if (/^(gzip|deflate|br|zstd)$/.test(others['content-encoding'] ?? '')) {
 delete others['content-encoding'];
 delete others['content-length'];
}
      return {
        status: response.status,
        headers: others,
        setCookies: response.headers.getSetCookie(),
        body: response.body,
      };
    },
    close: async () => clients.clear(),
  };
}

/** impit reads the proxy variables of the process when a client is made. The choice of a proxy is ours. */
function withoutSystemProxy<T>(make: () => T): T {
  const before = process.env.NO_PROXY;
  process.env.NO_PROXY = '*,0.0.0.0/0,::/0';
  try {
    return make();
  } finally {
    if (before === undefined) delete process.env.NO_PROXY;
    else process.env.NO_PROXY = before;
  }
}
