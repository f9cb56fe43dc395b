import { snakeCase } from './names.js';
import { hasNextIn } from './paging-signs.js';
import type { Paging, Sample } from './sampler.js';

const SAYS_CUT =
  /truncat|capped|clipped|overflow|too_many|(?:^|_)cut(?:_|$)|(?:exceeded|reached|hit).*limit|limit.*(?:exceeded|reached|hit)/;
/** Names of flags that mean an answer is incomplete, and never that there is a next page. */
const SAYS_SHORT = /incomplete|partial|timed_out/;
const OF_SOMETHING_ELSE = /(?:^|_)(?:not|allow|rate|quota|query|request|params|facets?)(?:_|$)/;

/** The true or false values outside the records, by path. */
function flagsIn({ envelope, answer }: Sample): Map<string, boolean> {
  const headers = Object.entries(answer.headers).map(([name, value]) => [`header:${name}`, value] as const);
  const values = [...envelope, ...headers].map(([path, value]) => [path, String(value)] as const);
  const isFlag = (path: string, text: string) =>
    /^(?:true|false)$/i.test(text) || (/^(?:[01]|yes|no)$/i.test(text) && SAYS_CUT.test(snakeCase(path)));
  return new Map(values.flatMap(([path, text]) => (isFlag(path, text) ? [[path, /^[ty1]/i.test(text)]] : [])));
}

/**
 * The path of a flag that says that an answer is short. `narrower` is the answer for a part of the window. Where the
 * source has pages, a flag such as `truncated` may only mean that another follows, so it must be false on a page that
 * has a next one.
 */
export function guessCut(
  { pagination, pages }: Paging,
  others: readonly Sample[],
  narrower?: Sample,
): string | undefined {
  const [first, second] = pages;
  const onFirst = flagsIn(first);
  const paths = new Set([first, ...others].flatMap((sample) => [...flagsIn(sample).keys()]));
  const named = [...paths].find((path) => {
    const name = snakeCase(path);
    if (OF_SOMETHING_ELSE.test(name)) return false;
    return SAYS_SHORT.test(name) || (SAYS_CUT.test(name) && (!pagination || (second && !onFirst.get(path))));
  });
  if (pagination) return named;
  // A flag of any other name counts if it is true for the window, false for a part of it, and not about caching or
  // timing.
  const turnsOff = (path: string) =>
    onFirst.get(path) && narrower && flagsIn(narrower).get(path) === false && !/cache|slow|stale/i.test(path);
  return named ?? hasNextIn(first)?.path ?? [...paths].find(turnsOff);
}
