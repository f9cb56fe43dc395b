import { backfill, phrase, spellPhrase } from '../../core/command-line.js';
import { overlaps, widthOf } from '../../core/span.js';
import { describeSample } from '../../history/audit-sample.js';
import { byYear, completeShare, STATES, type State, type Year } from '../../operations/report/coverage.js';
import { describeDaysOf, describeInstant, describeOutcome, describeRange } from '../../operations/report/gap-text.js';
import {
  describeSource,
  describeVerdict,
  provisionalTime,
  recordsInYear,
  type SourceStatus,
  type Status,
  stretchesIn,
} from '../../operations/report/status.js';
import { briefTally, counted, formatElapsed } from '../../operations/report/wording.js';
import { gapLines, labelled, repairLines, type TextStyle } from './summary.js';
import { oneLine, type Paint } from './terminal.js';

/** Five for each month, under its name. */
const CELLS = 60;
const MONTHS = 'Jan  Feb  Mar  Apr  May  Jun  Jul  Aug  Sep  Oct  Nov  Dec';

/** Each differs in shape, so that the strip reads without colour. */
const MARKS: Record<State, readonly [mark: string, colour: keyof Paint]> = {
  complete: ['■', 'good'],
  provisional: ['~', 'good'],
  accepted: ['a', 'faint'],
  not_tried: ['?', 'warn'],
  truncated: ['T', 'warn'],
  failed: ['F', 'bad'],
  blocked: ['B', 'bad'],
};

/** In place of the mark for complete, in a year with no records. */
const EMPTY = '□';

const markOf = (state: State, paint: Paint) => paint[MARKS[state][1]](MARKS[state][0]);

/** A cell shows the worst that it holds, so no gap is too small to be seen. */
function strip(year: Year, isEmpty: boolean, paint: Paint): string {
  const width = widthOf(year) / CELLS;
  return Array.from({ length: CELLS }, (_, index) => {
    const cell = { start: year.start + index * width, end: year.start + (index + 1) * width };
    const held = year.stretches.filter((stretch) => overlaps(stretch, cell));
    const worst = STATES.find((state) => held.some((stretch) => stretch.state === state));
    if (worst === 'complete' && isEmpty) return paint.faint(EMPTY);
    return worst ? markOf(worst, paint) : paint.faint('·');
  }).join('');
}

function sourceLines(source: SourceStatus, zone: string, paint: Paint): string[] {
  const years = byYear(stretchesIn(source), zone);
  const last = source.last_complete_at;
  const yearLine = (year: Year) => {
    const isEmpty = recordsInYear(source, year.year) === 0;
    const share = completeShare(year.stretches).padStart(5);
    return `  ${year.year}  ${strip(year, isEmpty, paint)}  ${share}${isEmpty ? '  no records' : ''}`;
  };
  return [
    '',
    `  ${paint.strong(oneLine(source.name))}  ${describeSource(source).join('; ')}`,
    years.length > 0
      ? `        ${paint.faint(MONTHS)}`
      : `  ${last ? `last read whole at ${describeInstant(last, zone)}` : 'no complete window yet'}`,
    ...years.map(yearLine),
  ];
}

/** What else there is to know: one line for each thing that applies. */
function noteLines(status: Status, { paint, target }: TextStyle): string[] {
  const { timezone: zone, last_update_at: updated, running, audit } = status;
  const provisional = provisionalTime(status.sources);
  const age = updated && formatElapsed(Math.max(0, Date.parse(status.as_of) - Date.parse(updated)));
  const update = updated
    ? `the last complete update was at ${describeInstant(updated, zone)}, ${age} ago`
    : 'no update has ended complete';
  return [
    status.stale
      ? labelled('stale', update, paint.bad)
      : updated && labelled('updated', describeInstant(updated, zone)),
    running && labelled('running', `a run is under way, since ${describeInstant(running.started_at, zone)}`),
    provisional && labelled('provisional', `${describeDaysOf(provisional, zone)}: records may still arrive`),
    audit && labelled('audit', `${describeInstant(audit.audited_at, zone)}  ${describeSample(audit)}`),
    ...status.unmatched.map(({ source, records }) => {
      const text = phrase`${counted(records, 'record')} only in ${oneLine(source)}: see ${backfill('reconcile')}`;
      return labelled('unmatched', spellPhrase(text, target), paint.warn);
    }),
  ].flatMap((line) => line || []);
}

export function statusText(status: Status, style: TextStyle): string {
  const { paint, target } = style;
  const { timezone: zone, sources } = status;
  const [lastRun] = status.runs;
  const verdict = (status.complete && lastRun ? paint.good : paint.bad)(describeVerdict(status));
  const shown = STATES.filter((state) => sources.flatMap(stretchesIn).some((stretch) => stretch.state === state));
  const legend = shown.reverse().map((state) => `${markOf(state, paint)} ${describeOutcome(state)}`);
  return [
    [paint.strong(status.dataset), oneLine(status.partition.join(', ')), describeRange(status.range, zone), verdict]
      .filter(Boolean)
      .join('  '),
    ...sources.flatMap((source) => sourceLines(source, zone, paint)),
    ...(legend.length > 0 ? [`        ${legend.join('   ')}   · not asked for`] : []),
    '',
    labelled('stored', counted(status.records, 'current record')),
    lastRun
      ? labelled('last run', `${describeInstant(lastRun.started_at, zone)}  windows: ${briefTally(lastRun.windows)}`)
      : spellPhrase(phrase`Start with ${backfill('--from', 'DATE')}.`, target),
    ...noteLines(status, style),
    ...gapLines({ ...status, unconfirmed: [] }, zone, style),
    ...repairLines(status, zone, style),
  ].join('\n');
}
