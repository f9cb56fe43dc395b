import { Info } from 'luxon';
import { describeSpan } from '../../core/period.js';
import { widthOf } from '../../core/span.js';
import { byYear, completeShare, isGap, STATES, type Stretch, type Year } from './coverage.js';
import { describeOutcome } from './gap-text.js';
import { html, type Markup } from './markup.js';
import { recordsInYear, type SourceStatus, stretchesIn } from './status.js';
import { formatCount } from './wording.js';

const [WIDTH, LEFT, STRIP, TOP, ROW, BAR] = [920, 42, 752, 20, 16, 12];
const COUNTS = WIDTH - 58;
/** A gap has a least width, so that one day is visible among twenty years. */
const NARROW = 6;
const MONTH_STARTS = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334].map((day) => LEFT + (day / 365) * STRIP);

function yearRow(year: Year, records: number, y: number, zone: string): Markup {
  const place = (stretch: Stretch) => ({
    x: LEFT + ((stretch.start - year.start) / widthOf(year)) * STRIP,
    width: Math.max(1.5, (widthOf(stretch) / widthOf(year)) * STRIP),
  });
  const draw = (stretch: Stretch) => {
    const { x, width } = place(stretch);
    const title = html`<title>${describeSpan(stretch, zone)}: ${describeOutcome(stretch.state)}</title>`;
    const ringed = isGap(stretch.state) && width < NARROW;
    return html`<rect class="${stretch.state}${records === 0 && !isGap(stretch.state) && ' empty'}" x="${x}" y="${y}" width="${width}" height="${BAR}">${title}</rect>${
      ringed &&
      html`<circle class="ring ${stretch.state}" cx="${x + width / 2}" cy="${y + BAR / 2}" r="9">${title}</circle>`
    }`;
  };
  const share = completeShare(year.stretches);
  const worstLast = year.stretches.toSorted((a, b) => STATES.indexOf(b.state) - STATES.indexOf(a.state));
  return html`<text x="0" y="${y + 10}">${String(year.year)}</text>
    <rect class="unasked" x="${LEFT}" y="${y}" width="${STRIP}" height="${BAR}"/>
    ${worstLast.filter(({ state }) => !isGap(state)).map(draw)}
    ${MONTH_STARTS.slice(1).map((x) => html`<path class="seam" d="M${x} ${y}v${BAR}"/>`)}
    ${worstLast.filter(({ state }) => isGap(state)).map(draw)}
    <text class="${records === 0 && 'none'}" x="${COUNTS}" y="${y + 10}" text-anchor="end">${records === 0 ? 'no records' : formatCount(records)}</text>
    <text class="${year.stretches.some(({ state }) => isGap(state)) && 'short'}" x="${WIDTH}" y="${y + 10}" text-anchor="end">${share}</text>`;
}

/** A strip for each year, coloured by outcome. A year with no records is hollow. */
export function calendar(source: SourceStatus, zone: string): Markup {
  const years = byYear(stretchesIn(source), zone);
  const months = Info.months('short', { locale: 'en-US' });
  return html`<svg viewBox="0 0 ${WIDTH} ${TOP + years.length * ROW + 2}" role="img" aria-label="Coverage by year">
    ${MONTH_STARTS.map((x, month) => html`<text x="${x + STRIP / 24}" y="12" text-anchor="middle">${months[month]}</text>`)}
    <text x="${COUNTS}" y="12" text-anchor="end">records</text><text x="${WIDTH}" y="12" text-anchor="end">complete</text>
    ${years.map((year, row) => yearRow(year, recordsInYear(source, year.year), TOP + row * ROW, zone)).reverse()}
  </svg>`;
}

export const legend = (): Markup =>
  html`<p class="legend">${STATES.toReversed().map(
    (state) => html`<span><i class="${state}"></i>${describeOutcome(state)}</span>`,
  )}<span><i class="complete empty"></i>a year with no records</span><span><i class="unasked"></i>not asked for</span></p>`;
