import { isIP } from 'node:net';

/** `nextPageToken`, `next-page-token` and `NEXT_PAGE_TOKEN` all give `next_page_token`. */
export const snakeCase = (name: string): string =>
  name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');

/** `name`, else `name_2`, and so on. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let number = 2; isTaken(free); number++) free = `${name}_${number}`;
  return free;
}

/** `example` for `api.example.co.uk`. */
export function siteName({ hostname }: URL): string {
  const labels = isIP(hostname.replace(/[[\]]/g, '')) ? [] : hostname.split('.').slice(0, -1);
  const name = snakeCase(labels.findLast((label) => !/^(?:com?|org|net|go?v|ac|edu)$/.test(label)) ?? '');
  return /^[a-z]/.test(name) ? name : 'source';
}

const SAYS_NOTHING = /^(?:api|rest|search|query|list|index|data|json|xml|csv|graphql|get|page|results?|windows)$/;

/** Names a dataset after the last meaningful word of the URL's path, or else after the site. */
export function datasetName(url: URL, isSecret: (text: string) => boolean): string {
  const words = url.pathname
    .split('/')
    .filter((segment) => !isSecret(segment))
    .map((segment) => snakeCase(segment.replace(/\..*/, '')))
    .filter((word) => /^[a-z][a-z_]{2,39}$/.test(word) && !SAYS_NOTHING.test(word) && !word.endsWith('_history'));
  const site = siteName(url).slice(0, 40);
  return words.at(-1) ?? (site === 'source' ? 'records' : `${site}_records`);
}
