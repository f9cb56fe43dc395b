import { DAY, MINUTE, SECOND } from '../../core/duration.js';
import type { HttpAnswer } from './client.js';
import { inBounds, numberIn, parseDate, serverTime } from './header-values.js';
import type { HeaderMap } from './wire.js';

/** A larger count in `X-RateLimit-Reset` may be milliseconds, and a longer window is a quota rather than a pace. */
const LONGEST_GUESS = 15 * MINUTE;
/** A reset above this many seconds is a Unix time. */
const UNIX_TIME = 1e9;

/** One item of `RateLimit` or `RateLimit-Policy`, such as `"default";r=0;t=3`. */
interface Item {
  readonly name: string;
  readonly parameters: Readonly<Record<string, string | undefined>>;
}

/** What is left of one limit. Times are milliseconds, and NaN stands for "not given". */
interface Quota {
  readonly remaining: number;
  readonly resetsIn: number;
}

const known = (values: number[]) => values.filter((value) => !Number.isNaN(value));

function itemsIn(header = ''): Item[] {
  return (header.match(/(?:"[^"]*"|[^,"])+/g) ?? []).map((item) => {
    const [name = '', ...rest] = (item.match(/(?:"[^"]*"|[^;"])+/g) ?? []).map((part) =>
      part.replaceAll('"', '').trim(),
    );
    return { name, parameters: Object.fromEntries(rest.map((part) => part.split('='))) };
  });
}

/** Policies that count requests, in both spellings: `"default";q=100;w=60` and `100;w=60`. */
const policiesIn = (headers: HeaderMap) =>
  itemsIn(headers['ratelimit-policy'])
    .filter(({ parameters: { qu = 'requests' } }) => qu === 'requests')
    .map(({ name, parameters: { q = name, w } }) => ({ name, requests: numberIn(q), window: numberIn(w) * SECOND }));

/** Servers give a reset as seconds from now, as a Unix time in seconds or milliseconds, or as a date. */
function timeUntil(reset: string | undefined, now: number, longestCount: number): number {
  const number = numberIn(reset);
  if (number < UNIX_TIME) return number * SECOND <= longestCount ? number * SECOND : Number.NaN;
  const wait = (number < UNIX_TIME * SECOND ? number * SECOND : number || parseDate(reset)) - now;
  return wait > 0 && wait < DAY ? wait : Number.NaN;
}

/** The drafts of the IETF spell a limit in three ways, and many APIs in a fourth, with `X-`. */
function quotasIn(headers: HeaderMap, now: number): Quota[] {
  const { ratelimit = '' } = headers;
  const structured = itemsIn(ratelimit).map(({ name, parameters: { r, t } }) => ({
    remaining: numberIn(r),
    resetsIn: t ? numberIn(t) * SECOND : (policiesIn(headers).find((each) => each.name === name)?.window ?? Number.NaN),
  }));
  const member = (name: string) => new RegExp(`(?:^|[,;])\\s*${name}=([\\d.]+)`).exec(ratelimit)?.[1];
  const dictionary = { remaining: numberIn(member('remaining')), resetsIn: timeUntil(member('reset'), now, Infinity) };
  const separate = ['ratelimit', 'x-ratelimit', 'x-rate-limit'].map((prefix) => ({
    remaining: numberIn(headers[`${prefix}-remaining`]),
    resetsIn: timeUntil(headers[`${prefix}-reset`], now, prefix === 'ratelimit' ? Infinity : LONGEST_GUESS),
  }));
  return [...structured, dictionary, ...separate];
}

const longest = (waits: number[]) => known(waits).sort((a, b) => b - a)[0];

/** The time until every limit that is used up starts again. A good answer can say that it was the last one allowed. */
export function waitForQuota(headers: HeaderMap, now: number): number | undefined {
  if (!Object.keys(headers).some((name) => /rate-?limit/.test(name))) return undefined;
  const usedUp = quotasIn(headers, serverTime(headers, now)).filter(({ remaining }) => remaining === 0);
  return inBounds(longest(usedUp.map(({ resetsIn }) => resetsIn)));
}

/** The wait after a throttled answer: until the reset that it names, or else for its shortest policy's window. */
export function waitForLimit(headers: HeaderMap, now: number): number | undefined {
  const uncounted = quotasIn(headers, serverTime(headers, now)).filter(({ remaining }) => Number.isNaN(remaining));
  const windows = policiesIn(headers).flatMap(({ window }) => (window <= LONGEST_GUESS ? [window] : []));
  return (
    waitForQuota(headers, now) ??
    inBounds(longest(uncounted.map(({ resetsIn }) => resetsIn)) ?? windows.sort((a, b) => a - b)[0])
  );
}

/**
 * The delay that keeps within the policies of a minute or less. It is 0 where the server counts what is left, as
 * `waitForQuota` then allows the bursts that the server allows.
 */
export function policyDelay(headers: HeaderMap): number {
  if (quotasIn(headers, 0).some(({ remaining }) => remaining >= 0)) return 0;
  const paces = policiesIn(headers).filter(({ requests, window }) => requests >= 1 && window <= MINUTE);
  return Math.ceil(Math.max(0, ...paces.map(({ requests, window }) => window / requests)));
}

/** GitHub's limit on bursts. It comes as a 403 or a 429, and often names no time. */
export const isSecondaryLimit = ({ status, body }: HttpAnswer): boolean =>
  (status === 403 || status === 429) && /secondary rate limit|abuse detection/i.test(body.toString('utf8', 0, 2048));

/** GitHub asks for a minute at least, and for longer each time that the limit is met again. */
export const secondaryLimitWait = (times: number): number => MINUTE * 2 ** Math.min(Math.max(0, times - 1), 3);
