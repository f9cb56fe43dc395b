import { createRequire } from 'node:module';
import type { Cookie, CookieJar } from 'tough-cookie';
import type { ClientContext } from './context.js';

/** A shorter value is a setting such as `en` or `true`, and taking it out of messages would garble them. */
const SHORTEST_SECRET = 8;

/** On first use, since its list of public suffixes takes long to load and most sources set no cookie. */
const loadToughCookie = () => createRequire(import.meta.url)('tough-cookie') as typeof import('tough-cookie');

export interface Cookies {
  store(url: URL, setCookies: readonly string[]): void;
  list(url: URL): readonly Cookie[];
  /** The Cookie header: the jar's cookies, and those of `written` that the server has not replaced. */
  header(url: URL, written: string | undefined): string;
}

/** The source's origins and its warm-up page share a jar. Any other origin has its own, as a jar alone ignores ports. */
export function createCookies({ source, learnSecret }: ClientContext, isOwnOrigin: (url: URL) => boolean): Cookies {
  const jars = new Map<string, CookieJar>();
  const warmUp = URL.parse(source.http.warm_up ?? '')?.origin;
  const jarName = (url: URL) => (isOwnOrigin(url) || url.origin === warmUp ? 'home' : url.origin);
  const list = (url: URL) => jars.get(jarName(url))?.getCookiesSync(url.href) ?? [];
  return {
    list,
    store(url, setCookies) {
      for (const text of setCookies) {
        // A login host may set a cookie for its whole domain, the source included.
        for (const name of new Set([jarName(url), ...(/;\s*domain=/i.test(text) ? ['home'] : [])])) {
          const jar = jars.get(name) ?? new (loadToughCookie().CookieJar)(undefined, { looseMode: true });
          jars.set(name, jar);
          const cookie = jar.setCookieSync(text, url.href, { ignoreError: true });
          if (cookie && cookie.value.length >= SHORTEST_SECRET) learnSecret(cookie.value);
        }
      }
    },
    header(url, written = '') {
      const stored = list(url);
      const kept = written
        .split(/;\s*/)
        .filter((pair) => pair && !stored.some(({ key }) => pair.startsWith(`${key}=`)));
      return [...kept, ...stored.map((cookie) => cookie.cookieString())].join('; ');
    },
  };
}
