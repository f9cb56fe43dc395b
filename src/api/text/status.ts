import { backfill, phrase, spellPhrase } from '../../core/command-line.js';
import { overlaps, widthOf } from '../../core/span.js';
import { byYear, completeShare, STATES, type State, type Year } from '../../operations/report/coverage.js';
import { describeInstant, describeOutcome, describeRange } from '../../operations/report/gap-text.js';
import {
  describeLimits,
  describeVerdict,
  type SourceStatus,
  type Status,
  stretchesIn,
} from '../../operations/report/status.js';
import { briefTally, counted } from '../../operations/report/wording.js';
import { gapLines, labelled, repairLines, type TextStyle } from './summary.js';
import { oneLine, type Paint } from './terminal.js';

const CELLS_A_MONTH = 5;
const CELLS = 12 * CELLS_A_MONTH;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** Each differs in shape, so that the strip reads without colour. */
const MARKS: Record<State, readonly [mark: string, colour: keyof Paint]> = {
  complete: ['■', 'good'],
  accepted: ['a', 'faint'],
  not_tried: ['?', 'warn'],
  truncated: ['T', 'warn'],
  failed: ['F', 'bad'],
  blocked: ['B', 'bad'],
};

const markOf = (state: State, paint: Paint) => paint[MARKS[state][1]](MARKS[state][0]);

/** A cell shows the worst that it holds, so no gap is too small to be seen. */
function strip(year: Year, paint: Paint): string {
  const width = widthOf(year) / CELLS;
  return Array.from({ length: CELLS }, (_, index) => {
    const cell = { start: year.start + index * width, end: year.start + (index + 1) * width };
    const held = year.stretches.filter((stretch) => overlaps(stretch, cell));
    const worst = STATES.find((state) => held.some((stretch) => stretch.state === state));
    return worst ? markOf(worst, paint) : paint.faint('·');
  }).join('');
}

function sourceLines(source: SourceStatus, zone: string, paint: Paint): string[] {
  const years = byYear(stretchesIn(source), zone);
  const last = source.last_complete_at;
  const facts = [counted(source.records, 'record'), source.kind === 'archive' ? describeLimits(source) : source.kind];
  return [
    '',
    `  ${paint.strong(oneLine(source.name))}  ${facts.join('; ')}`,
    years.length > 0
      ? `        ${paint.faint(
          MONTHS.map((month) => month.padEnd(CELLS_A_MONTH))
            .join('')
            .trimEnd(),
        )}`
      : `  ${last ? `last read whole at ${describeInstant(last, zone)}` : 'no complete window yet'}`,
    ...years.map((year) => `  ${year.year}  ${strip(year, paint)}  ${completeShare(year.stretches).padStart(5)}`),
  ];
}

export function statusText(status: Status, style: TextStyle): string {
  const { paint, target } = style;
  const { timezone: zone, sources } = status;
  const [lastRun] = status.runs;
  const verdict = (status.complete && lastRun ? paint.good : paint.bad)(describeVerdict(status));
  const shown = STATES.filter((state) =>
    sources.some(({ coverage }) => coverage.some(({ outcome }) => outcome === state)),
  );
  const legend = shown.reverse().map((state) => `${markOf(state, paint)} ${describeOutcome(state)}`);
  return [
    [paint.strong(status.dataset), describeRange(status.range, zone), verdict].filter(Boolean).join('  '),
    ...sources.flatMap((source) => sourceLines(source, zone, paint)),
    ...(legend.length > 0 ? [`        ${legend.join('   ')}   · not asked for`] : []),
    '',
    labelled('stored', counted(status.records, 'current record')),
    lastRun
      ? labelled('last run', `${describeInstant(lastRun.started_at, zone)}  windows: ${briefTally(lastRun.windows)}`)
      : spellPhrase(phrase`Start with ${backfill('--from', 'DATE')}.`, target),
    ...gapLines({ ...status, unconfirmed: [] }, zone, style),
    ...repairLines(status, zone, style),
  ].join('\n');
}
