import type { Path } from '../../config/schema.js';
import { pathText } from '../../records/path.js';
import { countIn, finderOf } from '../../source/answer-values.js';
import { type Guess, sure, unsure } from './findings.js';
import { htmlTotals } from './guess-html.js';
import { snakeCase } from './names.js';
import type { Paging, Sample, Sampler } from './sampler.js';

export interface TotalKeys {
  readonly total?: Path;
  readonly total_is?: 'estimate';
}

const SAYS_TOTAL = /total|found|match|(?:nb|num)_?(?:hits|results)|hit_count|complete_list_size|filtered/;
const MAY_BE_TOTAL = /(?:^|_)(?:count|hits|results|records|items|entries|elements|size|n)$/;
const OTHER_NUMBER =
  /pages|page_(?:count|size)|per_page|time|took|_ms$|amount|price|sum|shards|facet|limit|returned|rate/;
const MOST_LAST_PAGES = 2;

const countAt = ({ answer, document }: Sample, path: Path) => countIn(finderOf(answer, document)(path));
const nameOf = (path: Path) => (typeof path === 'string' ? snakeCase(path.split('.').slice(-2).join('_')) : 'total');

interface TotalCandidate {
  readonly path: Path;
  readonly count: number;
  /** Its name says that it is a total. */
  readonly isNamedTotal: boolean;
  /** Its name says at least that it counts records. */
  readonly isNamedCount: boolean;
}

/** The numbers outside the records that may be how many match, the likeliest first. */
export function totalsIn(sample: Sample): TotalCandidate[] {
  const { envelope, answer, document, entries } = sample;
  const headers = Object.keys(answer.headers).filter((name) => !/^(?:content-|age$|retry-after$)/.test(name));
  const paths: Path[] = [
    ...envelope.keys(),
    ...headers.map((name) => `header:${name}`),
    { path: 'header:content-range', pattern: '^(?!bytes).*/(\\d+)' },
    ...(document.format === 'html' ? htmlTotals(document.text) : []),
  ];
  const rank = (candidate: TotalCandidate) => Number(candidate.isNamedTotal) + Number(candidate.isNamedCount);
  return paths
    .map((path) => {
      const name = nameOf(path);
      const isNamedTotal = SAYS_TOTAL.test(name) && !OTHER_NUMBER.test(name);
      const isNamedCount = isNamedTotal || (MAY_BE_TOTAL.test(name) && !OTHER_NUMBER.test(name));
      return { path, count: countAt(sample, path) ?? -1, isNamedTotal, isNamedCount };
    })
    .filter(({ count }) => count >= entries.length)
    .sort((a, b) => rank(b) - rank(a));
}

/** What the total is tried on. */
export interface TotalTrial {
  /** Of one window. */
  readonly paging: Paging;
  /** Asks for other pages of that window. */
  readonly sample: Sampler;
  /** The answer for a part of the pasted window that lacks some of its records. */
  readonly narrower: Sample | undefined;
  /** The values of the request's parameters, which an answer may only repeat. */
  readonly sent: readonly string[];
}

/** Asks for the page on which a list of `count` records ends, and sees whether it ends there. */
async function endsAt(count: number, { paging, sample }: TotalTrial): Promise<boolean> {
  const { slots, pagination, pages } = paging;
  const size = pages[0].entries.length;
  if (!pages[1] || pagination?.start === undefined) return false;
  const before = Math.floor((count - 1) / size);
  const at = (page: number) =>
    sample({ slots, position: { n: (pagination.start ?? 0) + page * (pagination.type === 'offset' ? size : 1) } });
  const rest = count - before * size;
  return (await at(before))?.entries.length === rest && (rest < size || !(await at(before + 1)));
}

async function chooseTotal(trial: TotalTrial): Promise<TotalCandidate | undefined> {
  const { paging, narrower, sent } = trial;
  const [first, second] = paging.pages;
  const seen = new Set([...first.ids, ...(second?.ids ?? [])]).size;
  let lastPagesLeft = MOST_LAST_PAGES;
  for (const candidate of totalsIn(first).filter(({ count }) => count >= seen)) {
    const { path, count, isNamedTotal, isNamedCount } = candidate;
    const inPart = narrower && countAt(narrower, path);
    // Skips a number that does not shrink with the window, such as the size of the whole archive.
    if (narrower && !(typeof inPart === 'number' && inPart < count && inPart >= narrower.entries.length)) continue;
    if (isNamedTotal || (isNamedCount && (narrower || second || !sent.includes(String(count))))) return candidate;
    if (second && countAt(second, path) !== count) continue;
    if (count === first.entries.length && OTHER_NUMBER.test(nameOf(path))) continue;
    // Under any other name, it must have been exactly right once.
    if (narrower && inPart === narrower.entries.length) return candidate;
    if (second && count === seen && second.entries.length < first.entries.length) return candidate;
    if (lastPagesLeft-- > 0 && (await endsAt(count, trial))) return candidate;
  }
  return undefined;
}

export async function guessTotal(trial: TotalTrial): Promise<Guess<TotalKeys>> {
  const [first] = trial.paging.pages;
  const best = await chooseTotal(trial);
  if (!best) return sure({});
  const { path: total, count } = best;
  const isRough = [...first.envelope].some(
    ([path, value]) => (/exhaustive/i.test(path) && value === false) || (/relation$/.test(path) && value === 'gte'),
  );
  if (isRough || /estimate|approx/.test(nameOf(total))) return sure({ total, total_is: 'estimate' });
  if (count > first.entries.length || best.isNamedTotal) return sure({ total });
  // Marked as an estimate, because a count of only the rows served would make a cut answer look complete.
  return unsure(
    { total, total_is: 'estimate' },
    'total',
    `${pathText(total)} may count only the rows of one answer. If it counts all that match, take out total_is.`,
  );
}
