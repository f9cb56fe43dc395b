import { createRequire } from 'node:module';
import { DAY, MINUTE, SECOND } from '../../core/duration.js';
import { Failure } from '../../core/failure.js';
import { CLIENT_ERRORS, type Fetch, type HttpCall } from './call.js';
import type { ClientContext } from './context.js';
import { ROBOTS_NAME } from './wire.js';

interface RobotsRules {
  isAllowed(url: string, agent: string): boolean | undefined;
  getCrawlDelay(agent: string): number | undefined;
}

// The package's own types describe an ES module, which it is not.
const parseRobots: (url: string, text: string) => RobotsRules = createRequire(import.meta.url)('robots-parser');

const FAILURE_KEPT_FOR = 5 * MINUTE;
/** These mean that there are no rules. A 407 is the proxy's, and a 429 is waited out. */
const MISSING = [
  300,
  301,
  302,
  303,
  304,
  307,
  308,
  ...CLIENT_ERRORS.filter((status) => status !== 407 && status !== 429),
];

type RobotsFile = { readonly rules: RobotsRules; readonly agents: readonly string[] } | { readonly failure: Failure };
export type RobotsCache = Map<string, { readonly file: Promise<RobotsFile>; expires: number }>;

export interface Robots {
  /** Throws where the call may not be made. `isOwn`: the config spells its URL. */
  check(call: HttpCall, isOwn: boolean): Promise<void>;
}

export function createRobots(context: ClientContext, cache: RobotsCache, fetch: Fetch): Robots {
  const { source, clock, signal } = context;
  const { http } = source;
  const userAgent = Object.entries(http.headers).find(([name]) => /^user-agent$/i.test(name))?.[1];
  const ownName = /^[\w-]+/.exec(userAgent ?? '')?.[0].toLowerCase() ?? ROBOTS_NAME;
  // Part of the cache key, as a site may serve another robots.txt to another proxy or User-Agent.
  const route = JSON.stringify([http.proxies, http.impersonate, userAgent]);

  async function load({ url: { origin }, foundAt }: HttpCall): Promise<RobotsFile> {
    const url = new URL('/robots.txt', origin);
    const fileOf = (text: string) => ({
      rules: parseRobots(url.href, normaliseRules(text)),
      agents: [...text.toLowerCase().matchAll(/^[ \t]*user-agent[ \t]*:[ \t]*([\w-]+)/gm)].map(([, name = '']) => name),
    });
    try {
      const call: HttpCall = { purpose: 'robots', url, method: 'GET', foundAt, answers: MISSING, signal };
      return await fetch(call, ({ status, body }) => fileOf(status < 300 ? new TextDecoder().decode(body) : ''));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return error.details.status === 429 ? fileOf('') : { failure: error };
    }
  }

  function fileFor(call: HttpCall): Promise<RobotsFile> {
    const key = call.url.origin + route;
    const cached = cache.get(key);
    if (cached && clock.now() < cached.expires) return cached.file;
    const entry = {
      expires: clock.now() + DAY,
      file: load(call).then((file) => {
        if ('failure' in file) entry.expires = clock.now() + FAILURE_KEPT_FOR;
        return file;
      }),
    };
    cache.set(key, entry);
    return entry.file;
  }

  return {
    async check(call, isOwn) {
      if (http.robots === 'ignore') return;
      const { url } = call;
      const file = await fileFor(call);
      if ('failure' in file) {
        const { kind, message } = file.failure;
        const unread = `cannot read ${url.origin}/robots.txt, so nothing is asked of that site: ${message}`;
        throw new Failure(kind === 'blocked' ? kind : 'failed', unread, { halts: isOwn, byRobots: true });
      }
      const agent = file.agents.includes(ownName) ? ownName : ROBOTS_NAME;
      const crawlDelay = (file.rules.getCrawlDelay(agent) ?? 0) * SECOND;
      context.hostOf(url).crawlDelay = Math.min(Math.max(0, Math.round(crawlDelay)), DAY);
      if (file.rules.isAllowed(url.origin + normalisePath(url.pathname + url.search, /[*$]/g), agent) !== false) return;
      const refusal = `robots.txt of ${url.host} disallows ${url.pathname}. With the site's consent, set http.robots: ignore`;
      throw new Failure('blocked', refusal, { halts: isOwn, byRobots: true });
    },
  };
}

/**
 * One spelling for a rule and a URL, as RFC 9309 (2.2.2) asks: `%61` is `a`, `ü` is `%C3%BC`, and `/` in a query is `%2F`.
 * `literal` matches the characters that are no wildcards here, and so are encoded too.
 */
function normalisePath(path: string, literal: RegExp): string {
  const encode = (text: string) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
  return path
    .replace(/\?.*/, (query) => query.replaceAll('/', '%2F'))
    .replace(/%([\da-f]{2})|[^\w.~/?&=*$%-]/giu, (found, hex?: string) => {
      if (!hex) return encode(found);
      const character = String.fromCharCode(Number.parseInt(hex, 16));
      return /[\w.~-]/.test(character) ? character : found.toUpperCase();
    })
    .replace(literal, encode);
}

const normaliseRules = (text: string) =>
  text.replace(
    /^([ \t]*(?:dis)?allow[ \t]*:)([^#\r\n]*)/gim,
    (_, field: string, path: string) => field + normalisePath(path.trim(), /\$(?!$)/g),
  );
