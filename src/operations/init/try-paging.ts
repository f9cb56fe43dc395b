import LinkHeader from 'http-link-header';
import { finderOf } from '../../source/answer-values.js';
import type { TrialRequest } from './asker.js';
import { type Guess, type PaginationKeys, sure, unsure } from './findings.js';
import {
  countersIn,
  cursorIn,
  cursorsIn,
  hasMore,
  hasNextIn,
  linksIn,
  unnamedCountersIn,
  unshownCounters,
} from './paging-signs.js';
import { newPart, type RequestPart, type Slot, templateOf, wholeOf } from './request.js';
import { isNextPage, isSame, type Paging, type PagingTrial, type Sample, type Sampler } from './sampler.js';
import { tryCounter, tryUnnamedCounter } from './try-counter.js';

const LARGEST_SILENT_PAGE = 200;
const MOST_UNNAMED_COUNTERS = 3;

function linkAt({ answer, document }: Sample, path: string): URL | null {
  const value = String(finderOf(answer, document)(path));
  const link = URL.parse(
    (path === 'header:link' ? LinkHeader.parse(value).rel('next')[0]?.uri : value) ?? '',
    answer.url,
  );
  return link && /^https?:$/.test(link.protocol) ? link : null;
}

/** Finds a cursor parameter of any name: the only pasted parameter that the next link changes. */
function changedByLink(parts: readonly RequestPart[], pasted: Sample): RequestPart | undefined {
  const [path] = linksIn(pasted);
  const query = path ? linkAt(pasted, path)?.searchParams : undefined;
  const changed = parts.filter(({ where, name, text }) => where === 'query' && (query?.get(name) ?? text) !== text);
  return changed.length === 1 ? changed[0] : undefined;
}

async function tryLinks({ sample }: PagingTrial, first: Sample, slots: readonly Slot[]): Promise<Paging | null> {
  for (const next of linksIn(first).slice(0, 3)) {
    const inHeader = next === 'header:link';
    const link = linkAt(first, next);
    if (!link) continue;
    const second = await sample({ slots, position: { link: link.href }, after: first });
    if (isNextPage(first, second))
      return { slots, pagination: { type: 'next_link', ...(!inHeader && { next }) }, pages: [first, second] };
  }
  return null;
}

async function tryCursors(
  trial: PagingTrial,
  first: Sample,
  shown?: RequestPart,
  first_cursor?: string,
): Promise<Paging | null> {
  const { request, records, sample } = trial;
  for (const { next, names } of cursorsIn(first, records).slice(0, 2)) {
    const cursor = finderOf(first.answer, first.document)(next);
    const pagination: PaginationKeys = { type: 'cursor', next, ...(first_cursor && { first_cursor }) };
    const free = names.filter((name) => !request.parts.some((part) => part.name === name));
    const sibling = request.parts.find(({ keys }) => keys?.[0] === 'variables' && keys.length === 2);
    const ways: Pick<Paging, 'slots' | 'pagination'>[] = (
      shown ? [shown] : free.map((name) => newPart(request, name, sibling))
    ).map((part) => ({ slots: [wholeOf(part, '{cursor}')], pagination }));
    if (next.startsWith('OAI-PMH.')) {
      // The protocol allows nothing but the verb beside its token.
      const [address] = templateOf(request, []).url_template.split('?');
      const next_url_template = `${address}?verb=${next.split('.')[1]}&resumptionToken={cursor}`;
      ways.unshift({ slots: [], pagination: { ...pagination, next_url_template } });
    }
    for (const way of ways) {
      const second = await sample({ ...way, position: { cursor }, after: first });
      if (isNextPage(first, second)) return { ...way, pages: [first, second] };
    }
  }
  return null;
}

/** Fetches the first page and its cursor, since the pasted request may be for a later page. */
async function firstWithout({ sample }: PagingTrial, shown: RequestPart): Promise<[Sample | null, string | undefined]> {
  const from = (cursor: string) =>
    sample({ slots: [wholeOf(shown, '{cursor}')], pagination: { type: 'cursor', next: 'next' }, position: { cursor } });
  if (/^(?:\*|0|-1)$/.test(shown.text)) return [await from(shown.text), shown.text];
  const bare = await from('');
  if (bare && (linksIn(bare).length > 0 || cursorsIn(bare, undefined).length > 0)) return [bare, undefined];
  const starred = shown.text ? await from('*') : null;
  return starred && cursorsIn(starred, undefined).length > 0 ? [starred, '*'] : [bare, undefined];
}

async function findPaging(trial: PagingTrial, pasted: Sample): Promise<Paging> {
  const { request, parts, sample } = trial;
  let unproven: Paging | null = null;
  for (const slot of countersIn(parts)) {
    const paging = await tryCounter(trial, slot);
    if (paging?.pages[1]) return paging;
    unproven ??= paging;
  }
  // Counters are tried before links, which would go on from the pasted page and miss those before it.
  const unnamed = parts.some(({ marked }) => marked) ? [] : unnamedCountersIn(parts, pasted);
  for (const slot of unnamed.slice(0, MOST_UNNAMED_COUNTERS)) {
    const paging = await tryUnnamedCounter(trial, slot);
    if (paging) return { ...paging, isByBehaviour: true };
  }
  const shown = cursorIn(parts) ?? changedByLink(parts, pasted);
  const [rewound, firstCursor] = shown ? await firstWithout(trial, shown) : [];
  const first = rewound ?? pasted;
  const slots = shown && rewound && !firstCursor ? [wholeOf(shown, null)] : [];
  const followed =
    (rewound && (await tryCursors(trial, first, shown, firstCursor))) ||
    (await tryLinks(trial, first, slots)) ||
    (!rewound && (await tryCursors(trial, first)));
  if (followed) return followed;
  const more = hasMore(request, first);
  if (unproven && (more !== 'yes' || unproven.slots[0]?.part.marked)) return unproven;
  // A small answer gets one try even with no sign of more, because the page size may be unusual.
  const tries = { yes: 5, maybe: 3, no: first.entries.length > LARGEST_SILENT_PAGE ? 0 : 1 }[more];
  for (const slot of unshownCounters(request, first).slice(0, tries)) {
    const other = await sample({ slots: [...slots, slot], position: { n: 2 } });
    const paging = other && !isSame(first, other) ? await tryCounter(trial, slot) : null;
    if (paging?.pages[1]) return paging;
  }
  return { slots: firstCursor ? [] : slots, pagination: undefined, pages: [first] };
}

/** Finds the way to a second page by asking for it. `dates` replace the pasted ones. */
export async function tryPaging(
  trial: PagingTrial,
  pasted: Sample,
  dates?: TrialRequest['dates'],
): Promise<Guess<Paging>> {
  const sample: Sampler = (question) => trial.sample({ ...question, ...(dates && { dates }) });
  const paging = await findPaging({ ...trial, sample }, pasted);
  const { pagination, pages } = paging;
  const flag = hasNextIn(pages[0]);
  if (paging.isByBehaviour && pagination?.type === 'page') {
    const text = `The number in ${paging.slots[0]?.part.name} behaves like a page number. If it is a filter, put it back.`;
    return unsure(paging, 'pagination', text);
  }
  if (pagination && pages[1])
    return sure(flag?.value ? { ...paging, pagination: { ...pagination, has_next: flag.path } } : paging);
  if (pagination)
    return unsure(paging, 'pagination', 'No second page was seen. Try `backfill preview` on more records.');
  const more = hasMore(trial.request, pages[0]);
  if (more === 'no') return sure(paging);
  const sign = more === 'yes' ? 'says that there are more records' : `has just ${pages[0].entries.length} records`;
  return unsure(
    paging,
    'url_template',
    `The answer ${sign}, and no way to a next page was found. If there is one, run init on the URL of page 2.`,
  );
}
