import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { HttpMethod, Impit } from 'impit';
import { SECOND } from '../../core/duration.js';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import type { Wire } from './wire.js';

export async function createImpitWire(browser: 'chrome' | 'firefox'): Promise<Wire> {
  const impit = await import('impit').catch(() => {
    throw new CannotRunError(
      '`http.impersonate` needs the optional package impit, which is missing or has no build for this machine. Run `npm install impit` where backfill is installed.',
    );
  });
  const clients = new Map<string | undefined, Impit>();
  const clientFor = (proxyUrl: string | undefined) => {
    const options = { browser, proxyUrl, followRedirects: false, vanillaFallback: false };
    const client = clients.get(proxyUrl) ?? withOwnSettings(() => new impit.Impit(options));
    clients.set(proxyUrl, client);
    return client;
  };

  return {
    defaultHeaders: {},
    async send({ url, method, headers, body, proxy, signal, timeout, onStart, onSent }) {
      const client = clientFor(proxy?.href);
      onStart();
      // Until the headers are in, the signal only stops the waiting. It takes impit's own limit to close the socket.
      const init = { method: method as HttpMethod, headers, body, signal, timeout: timeout + SECOND };
      const response = await client.fetch(url.href, init).catch((error: Error) => {
        const neverLeft = proxy || /^Connect/.test(error.name) || /\bConnect\b/.test(error.message);
        if (signal.aborted || !neverLeft) onSent();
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

/**
 * impit takes its proxies and authorities from the variables of the process, at the moment a client is made. The choice
 * of a proxy is ours, and it should trust what Node trusts.
 */
function withOwnSettings<T>(make: () => T): T {
  const { NO_PROXY, SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const trusted = NODE_EXTRA_CA_CERTS && !SSL_CERT_FILE && [...rootCertificates, readAuthorities(NODE_EXTRA_CA_CERTS)];
  const directory = trusted && mkdtempSync(join(tmpdir(), 'backfill-'));
  try {
    process.env.NO_PROXY = '*,0.0.0.0/0,::/0';
    if (trusted && directory) {
      process.env.SSL_CERT_FILE = join(directory, 'authorities.pem');
      writeFileSync(process.env.SSL_CERT_FILE, trusted.join('\n'));
    }
    return make();
  } finally {
    for (const [name, value] of Object.entries({ NO_PROXY, SSL_CERT_FILE })) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    if (directory) rmSync(directory, { recursive: true });
  }
}

function readAuthorities(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new UsageError(`Cannot read NODE_EXTRA_CA_CERTS: ${messageOf(error)}. Set it to a PEM file, or unset it.`);
  }
}
