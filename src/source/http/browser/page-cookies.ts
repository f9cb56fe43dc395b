import type { BrowserContext } from 'playwright-core';
import type { Cookies } from '../cookies.js';

/** Requests take their cookies from the client's jar. This keeps `document.cookie` in step with it. */
export function mirrorCookies(browser: BrowserContext, jar: Cookies) {
  const agreed = new Map<string, string>();
  /** Records the cookie's value, and returns true if it is new and so must be copied. */
  const isNews = (url: URL, name: string, path: string, value: string) => {
    const key = `${url.origin}${path} ${name}`;
    const news = agreed.get(key) !== value;
    agreed.set(key, value);
    return news;
  };
  return {
    async toPage(url: URL): Promise<void> {
      const readable = jar.list(url).filter(({ key, httpOnly }) => key && !httpOnly);
      for (const { key: name, value, secure, path } of readable) {
        if (!isNews(url, name, path ?? '/', value)) continue;
        // Chromium is stricter about cookies than the jar, which still sends those it turns down.
        await browser.addCookies([{ name, value, secure, path: path ?? '/', domain: url.hostname }]).catch(() => {});
      }
    },
    async fromPage(url: URL): Promise<void> {
      const set = (await browser.cookies(url.href)).filter(({ name, path, value }) => isNews(url, name, path, value));
      jar.store(
        url,
        set.map(({ name, value, path }) => `${name}=${value}; Path=${path}`),
      );
    },
  };
}
