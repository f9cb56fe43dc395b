import { isCredential } from './secret-names.js';

/** Shown in place of a secret that has no variable. */
export const SECRET = '[secret]';

/** Below this length a value also occurs by chance, so it is taken out only where it stands alone. */
const SHORT = 6;

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

function spellings(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const form = new URLSearchParams({ v: value }).toString().slice(2);
  const html = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
  const base64 = Buffer.from(value).toString('base64').replace(/=+$/, '');
  const percent = form.replaceAll('+', '%20').replaceAll('%7E', '~');
  return [
    value,
    json,
    json.replaceAll('/', '\\/'),
    form,
    percent,
    decodeURI(percent).replaceAll(' ', '%20'),
    value.replaceAll(' ', '%20'),
    html,
    base64,
  ];
}

/** `secrets` pairs each value with what is shown in its place. */
export function createRedactor(secrets: Iterable<readonly [value: string, shownAs: string]>): (text: string) => string {
  const shown = new Map<string, string>();
  for (const [value, shownAs] of secrets) {
    if (value.trim() === '') continue;
    for (const spelling of spellings(value.trim()))
      if (!shown.has(spelling.toLowerCase())) shown.set(spelling.toLowerCase(), shownAs);
  }
  if (shown.size === 0) return (text) => text;
  const alternatives = [...shown.keys()]
    .sort((a, b) => b.length - a.length)
    .map((spelling) =>
      spelling.length < SHORT ? `(?<![\\w{.-])${escapeRegExp(spelling)}(?![\\w}-])` : escapeRegExp(spelling),
    );
  const pattern = new RegExp(`\\$\\{\\w+\\}|${alternatives.join('|')}`, 'gi');
  return (text) => text.replace(pattern, (found) => shown.get(found.toLowerCase()) ?? found);
}

/** Takes credentials out of the URLs in a text by their parameters' names, for those that no config lists. */
export const redactParameters = (text: string): string =>
  text.replace(/([?&])([\w.-]{1,64})=([\w%+/=.~-]+)/g, (whole, mark: string, name: string, value: string) =>
    isCredential(name, value) ? `${mark}${name}=${SECRET}` : whole,
  );
