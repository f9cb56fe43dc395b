import type { SourceKind } from '../../config/kinds.js';
import { TODO } from '../../config/todo.js';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { createGrid, toTime, toUnits } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import { excerpt } from '../../records/text.js';
import { troubleOn } from '../../source/decode/error-page.js';
import type { Asker, TrialAnswer } from './asker.js';
import { type Column, columnsIn, textAt } from './columns.js';
import { A_RUN_STOPS, type Doubt, type Guess, OFFER_MODULE, sure, unsure } from './findings.js';
import { guessCut } from './guess-cut.js';
import { fixedDates, guessDates } from './guess-dates.js';
import { guessHtmlList } from './guess-html.js';
import { guessKey } from './guess-key.js';
import { guessLayout, inLayout, type Layout, nameColumns } from './guess-layout.js';
import { guessList } from './guess-list.js';
import { newestFirstBy, spanOf } from './guess-time.js';
import { guessTotal, type TotalKeys } from './guess-total.js';
import { guessTypes, type TypedColumn } from './guess-types.js';
import { changedOnRepeat, guessVolatile, identifyingColumns } from './guess-volatile.js';
import { hasMore } from './paging-signs.js';
import type { ParsedRequest } from './request.js';
import { createSampler, type Paging, type PagingTrial, type Sample, type Sampler, sampleOf } from './sampler.js';
import type { HiddenSecrets } from './secrets.js';
import { timeFieldsIn } from './time-fields.js';
import { type EmptyKeys, tryEmpty } from './try-empty.js';
import { tryPaging } from './try-paging.js';
import { datesFor, tryWindow, type WindowGuess } from './try-window.js';

/** All that the answers showed about a source. */
export interface Findings {
  readonly kind: SourceKind;
  readonly first: TrialAnswer;
  /** A TODO, where the answers are not UTF-8 and name no other charset. */
  readonly encoding: string | undefined;
  readonly records: string | undefined;
  readonly layout: Layout | null;
  readonly columns: readonly TypedColumn[];
  readonly key: readonly TypedColumn[];
  readonly time: TypedColumn | undefined;
  readonly window: WindowGuess | undefined;
  /** The pasted window, on the grid of days. */
  readonly span: Span | null;
  readonly paging: Paging;
  readonly total: TotalKeys;
  readonly cut: string | undefined;
  readonly empty: EmptyKeys;
  readonly doubts: readonly Doubt[];
}

interface RecordList {
  readonly records: string | undefined;
  /** The columns of an HTML list, which are found together with its element. */
  readonly columns?: readonly Column[];
}

/** The width of a window that is asked for to see paging. Many sources allow no more than 90 days. */
const WIDE = 89 * DAY;
/** A larger answer is not asked for twice. */
const MOST_BYTES_REPEATED = 1 << 20;

function listIn({ document }: TrialAnswer, redact: (text: string) => string): Guess<RecordList> {
  const quote = (text: string) => excerpt(redact(text));
  if (document.format !== 'html') {
    const list = guessList(document);
    if (list && document.records(list.value)?.length) return { ...list, value: { records: list.value } };
    throw new UsageError(
      `The answer has no records: ${quote(document.text)}. Give the URL of a list, with dates or a search that find some. ${OFFER_MODULE}`,
    );
  }
  const list = guessHtmlList(document.text);
  if (!list) {
    throw (
      troubleOn(document, quote) ??
      new UsageError(
        "The page has no records: no element repeats. If scripts fill it, copy their request from the browser's network tab, and run `backfill init --curl -`.",
      )
    );
  }
  const columns = [...list.paths].map(([name, path]) => ({ name, path }));
  return unsure(
    { records: list.records, columns },
    'records',
    'This is the element that repeats most. Check its fields with `backfill preview`.',
  );
}

/** Tries paging on a wider window, because a short one may fit on a single page. */
async function pagingOfWider(trial: PagingTrial, paging: Guess<Paging>, found: WindowGuess, now: number) {
  const { slots, pagination, pages } = paging.value;

  if (pages[1] || found.dates.kind === 'single' || found.window.end === 'open') return null;
  const { start, end } = spanOf(found.dates, found.zone);
  if (end - start >= WIDE) return null;
  const grid = createGrid(found.dates.unit, found.zone);
  const last = Math.min(now, (start + end + WIDE) / 2);
  const dates = datesFor(
    found.dates,
    toTime(grid, toUnits(grid, { start: last - WIDE, end: last })),
    found.zone,
    found.window,
  );
  const wide = await trial.sample({ slots, pagination, dates });
  return wide && { ...(await tryPaging(trial, wide, dates)), dates };
}

function requestDoubts(parts: ParsedRequest['parts'], paging: Paging, found: WindowGuess | undefined): Doubt[] {
  const slots = [...paging.slots, ...(found?.dates.slots ?? [])];
  const fixed = [...new Set(fixedDates(parts, slots))].join(', ');
  const why = found ? 'It limits every window' : 'No field of the records follows it, so the source is no archive';
  const texts = [
    fixed && `The date in ${fixed} stays as it was pasted. ${why}.${found ? '' : ` ${OFFER_MODULE}`}`,
    found?.dates.slots.some(({ part }) => part.isNumber) &&
      !found.dates.format.startsWith('unix') &&
      'The dates are sent as JSON strings, where the pasted request had numbers.',
  ];
  const zone = found && found.zone !== 'UTC' && `${found.zone} fits the times seen. Name the source's own zone.`;
  return [
    ...texts.flatMap((text) => (text ? [{ about: 'url_template', text }] : [])),
    ...(zone ? [{ about: 'timezone', text: zone }] : []),
  ];
}

/** An asker whose answers are read under a layout. */
function askerFor(layout: Layout, asker: Asker): Asker {
  const read = (look: TrialAnswer) => ({ ...look, document: inLayout(look.document, layout, look.answer.url) });
  return {
    ...asker,
    look: (question) => asker.look(question).then(read),
    attempt: (question) => asker.attempt(question).then((look) => (look instanceof Failure ? look : read(look))),
  };
}

/** Works out a source's records, dates, paging, types and key from a few trial requests. */
export async function investigate(
  plain: Asker,
  request: ParsedRequest,
  hidden: HiddenSecrets,
  now: number,
  isFile = false,
): Promise<Findings> {
  const layout = guessLayout((await plain.look({})).document);
  const asker = layout ? askerFor(layout, plain) : plain;
  const first = await asker.look({});
  const list: Guess<RecordList> = layout?.csv
    ? unsure({ records: undefined }, 'csv', 'The first row looks like a record. Give the columns better names.')
    : layout
      ? sure({ records: layout.records })
      : listIn(first, hidden.redact);
  const { records } = list.value;
  const columnsOf = (samples: readonly Pick<Sample, 'entries'>[]) => {
    const entries = samples.flatMap((sample) => sample.entries);
    const hasValues = ({ path }: Column) => entries.some((entry) => textAt(entry, path));
    const columns = list.value.columns ?? columnsIn(entries, first.document).filter(hasValues);
    return layout ? nameColumns(columns) : columns;
  };
  const pastedSample = sampleOf(first, records, []);
  const pastedColumns = columnsOf([pastedSample]);
  if (pastedColumns.length === 0)
    throw new UsageError(`The records have no fields with a value. Give the URL of another list. ${OFFER_MODULE}`);
  const isSmall = first.answer.body.length <= MOST_BYTES_REPEATED;
  const again = isSmall ? await createSampler(asker, first, records, [])({ again: true }) : null;
  const changed = changedOnRepeat(pastedColumns, pastedSample.entries, again?.entries ?? []);
  const unchanged = pastedColumns.filter((column) => !changed.includes(column));
  const steady = identifyingColumns(unchanged, pastedSample.entries);

  const parts = request.parts.filter(
    (part) => !hidden.slots.some((slot) => slot.part === part && part.where !== 'path'),
  );
  const trial = { request, parts, records, columns: steady, sample: createSampler(asker, first, records, steady) };
  const firstSample = sampleOf(first, records, steady);
  const pastedPaging = isFile
    ? sure<Paging>({ slots: [], pagination: undefined, pages: [firstSample] })
    : await tryPaging(trial, firstSample);
  const { slots, pagination, pages } = pastedPaging.value;
  const pasted = pages.filter((page) => page !== undefined);
  const entries = pasted.flatMap((page) => page.entries);

  const timeFields = timeFieldsIn(columnsOf(pasted), entries).filter(({ path }) =>
    changed.every((column) => column.path !== path),
  );
  const firstPage: Sampler = (question) => trial.sample({ slots, pagination, ...question });
  const free = parts.filter((part) => part.where === 'path' || !slots.some((slot) => slot.part === part));
  const window = await tryWindow(
    firstPage,
    guessDates(request, free, now).filter(({ kind }) => !isFile || kind === 'single'),
    timeFields,
    pages[0],
  );
  const found = window?.value;
  const wider = found && (await pagingOfWider(trial, pastedPaging, found, now));
  const paging = wider && (wider.value.pages[1] || !pagination) ? wider : pastedPaging;
  const widerPages = wider?.value.pages.filter((page) => page !== undefined) ?? [];
  const total = await guessTotal({
    paging: (wider || pastedPaging).value,
    sample: (question) => trial.sample({ ...question, ...(wider && { dates: wider.dates }) }),
    narrower: found?.narrower,
    sent: parts.map(({ text }) => text),
  });
  const cut = guessCut(paging.value, [...pasted, ...(found?.others ?? [])], found?.narrower);
  const empty = found ? await tryEmpty(asker, { slots, pagination }, found, records) : sure(undefined);

  const isWhole = !pagination && total.value.total !== undefined && hasMore(request, pages[0]) !== 'yes';
  const timeField = found?.time ?? (isWhole || isFile ? undefined : newestFirstBy(timeFields, entries));
  const answers = [pasted, widerPages, ...(found?.others ?? []).map((other) => [other])];
  const seen = answers.map((answer) => answer.flatMap((page) => page.entries));
  const lastYear = found && new Date(now).getUTCFullYear() + 1;
  const knownTime = timeField && { field: timeField, isOrderKnown: found?.isOrderKnown ?? false, lastYear };
  const types = guessTypes(columnsOf(answers.flat()), seen.flat(), knownTime);
  const volatile = guessVolatile(types.value, seen, changed);
  const columns = types.value.map(
    (column): TypedColumn =>
      volatile.value.has(column.path) && column.path !== timeField?.path ? { ...column, volatile: true } : column,
  );
  const time = columns.find(({ path }) => path === timeField?.path);
  const key = guessKey(columns, seen, time);
  const kind = found ? 'archive' : time ? 'feed' : 'catalogue';
  const grid = found && createGrid(found.dates.unit, found.zone);
  const feed =
    'The newest records come first, so an update stops at known ones. Take this out to read all on every run.';
  const encoding = asker.lacksEncoding()
    ? unsure(
        `${TODO}the source's charset, such as windows-1252 for Western Europe`,
        'encoding',
        `The answers are not UTF-8, and do not say what they are. ${A_RUN_STOPS}`,
      )
    : sure(undefined);
  return {
    kind,
    first,
    encoding: encoding.value,
    records,
    layout,
    columns,
    key: key.value,
    time,
    window: found,
    span: found && grid ? toTime(grid, toUnits(grid, spanOf(found.dates, found.zone))) : null,
    paging: paging.value,
    total: total.value,
    cut,
    empty: empty.value,
    doubts: [
      ...[encoding, list, window, paging, total, empty, types, volatile, key].flatMap((guess) => guess?.doubts ?? []),
      ...requestDoubts(free, paging.value, found),
      ...(kind === 'feed' ? [{ about: 'order', text: feed }] : []),
    ],
  };
}
