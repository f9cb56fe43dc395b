import { countIn, finderOf } from '../collect/answer.js';
import type { Path } from '../config/schema.js';
import { pathText } from '../records/path.js';
import { type Guess, sure, unsure } from './findings.js';
import { htmlTotals } from './guess-html.js';
import { snakeCase } from './names.js';
import type { Sample } from './sampler.js';

export interface TotalKeys {
  readonly total?: Path;
  readonly total_is?: 'estimate';
}

const SAYS_TOTAL = /total|found|match|(?:nb|num)_?(?:hits|results)|hit_count|complete_list_size|filtered/;
const MAY_BE_TOTAL = /(?:^|_)(?:count|hits|results|records|size|n)$/;
const OTHER_NUMBER =
  /pages|page_(?:count|size)|per_page|time|took|_ms$|amount|price|sum|shards|facet|limit|returned|rate/;

const countAt = ({ answer, document }: Sample, path: Path) => countIn(finderOf(answer, document)(path));
const nameOf = (path: Path) => (typeof path === 'string' ? snakeCase(path.split('.').slice(-2).join('_')) : 'total');

/** The places with a number that may be how many records match, the likeliest first. */
export function totalsIn(sample: Sample): { path: Path; count: number }[] {
  const { envelope, answer, document, entries } = sample;
  const named = [...envelope.keys(), ...Object.keys(answer.headers).map((name) => `header:${name}`)].filter((path) => {
    const name = nameOf(path);
    return (SAYS_TOTAL.test(name) || MAY_BE_TOTAL.test(name)) && !OTHER_NUMBER.test(name);
  });
  const paths: Path[] = [
    ...named.sort((a, b) => Number(SAYS_TOTAL.test(nameOf(b))) - Number(SAYS_TOTAL.test(nameOf(a)))),
    { path: 'header:content-range', pattern: '^(?!bytes).*/(\\d+)' },
    ...(document.format === 'html' ? htmlTotals(document.text) : []),
  ];
  return paths
    .map((path) => ({ path, count: countAt(sample, path) ?? -1 }))
    .filter(({ count }) => count >= entries.length);
}

/** `pages` are the first pages of one window, and `narrower` the answer for a part of it that lacks some of its records. */
export function guessTotal(pages: readonly Sample[], narrower: Sample | undefined): Guess<TotalKeys> {
  const [first] = pages;
  if (!first) return sure({});
  const seen = new Set(pages.flatMap(({ ids }) => ids)).size;
  const best = totalsIn(first).find(({ path, count }) => {
    const inPart = narrower && countAt(narrower, path);
    // The size of the whole archive does not follow the dates.
    const follows = !narrower || (typeof inPart === 'number' && inPart < count && inPart >= narrower.entries.length);
    return count >= seen && follows;
  });
  if (!best) return sure({});
  const { path: total, count } = best;
  const isRough = [...first.envelope].some(
    ([path, value]) => (/exhaustive/i.test(path) && value === false) || (/relation$/.test(path) && value === 'gte'),
  );
  if (isRough || /estimate|approx/.test(nameOf(total))) return sure({ total, total_is: 'estimate' });
  if (count > first.entries.length || SAYS_TOTAL.test(nameOf(total))) return sure({ total });
  // A count of the rows served would vouch for a cut answer.
  return unsure(
    { total, total_is: 'estimate' },
    'total',
    `${pathText(total)} may count only the rows of one answer. If it counts all that match, take out total_is.`,
  );
}
