import { Info } from 'luxon';
import { describeSpan } from '../../core/period.js';
import { widthOf } from '../../core/span.js';
import { byYear, completeShare, STATES, type Stretch, type Year } from './coverage.js';
import { describeOutcome } from './gap-text.js';
import { html, type Markup } from './markup.js';

const [WIDTH, LEFT, STRIP, TOP, ROW, BAR] = [920, 42, 826, 20, 16, 12];
/** A gap has a least width, so that one day is visible among twenty years. */
const NARROW = 6;
const MONTH_STARTS = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334].map((day) => LEFT + (day / 365) * STRIP);

function yearRow(year: Year, y: number, zone: string): Markup {
  const place = (stretch: Stretch) => ({
    x: LEFT + ((stretch.start - year.start) / widthOf(year)) * STRIP,
    width: Math.max(1.5, (widthOf(stretch) / widthOf(year)) * STRIP),
  });
  const draw = (stretch: Stretch) => {
    const { x, width } = place(stretch);
    const title = html`<title>${describeSpan(stretch, zone)}: ${describeOutcome(stretch.state)}</title>`;
    const ringed = stretch.state !== 'complete' && width < NARROW;
    return html`<rect class="${stretch.state}" x="${x}" y="${y}" width="${width}" height="${BAR}">${title}</rect>${
      ringed &&
      html`<circle class="ring ${stretch.state}" cx="${x + width / 2}" cy="${y + BAR / 2}" r="9">${title}</circle>`
    }`;
  };
  const share = completeShare(year.stretches);
  const worstLast = year.stretches.toSorted((a, b) => STATES.indexOf(b.state) - STATES.indexOf(a.state));
  return html`<text x="0" y="${y + 10}">${String(year.year)}</text>
    <rect class="unasked" x="${LEFT}" y="${y}" width="${STRIP}" height="${BAR}"/>
    ${worstLast.filter(({ state }) => state === 'complete').map(draw)}
    ${MONTH_STARTS.slice(1).map((x) => html`<path class="seam" d="M${x} ${y}v${BAR}"/>`)}
    ${worstLast.filter(({ state }) => state !== 'complete').map(draw)}
    <text class="${share === '100%' ? '' : 'short'}" x="${WIDTH}" y="${y + 10}" text-anchor="end">${share}</text>`;
}

/** A strip for each year, coloured by outcome. */
export function calendar(stretches: readonly Stretch[], zone: string): Markup {
  const years = byYear(stretches, zone);
  const months = Info.months('short', { locale: 'en-US' });
  return html`<svg viewBox="0 0 ${WIDTH} ${TOP + years.length * ROW + 2}" role="img" aria-label="Coverage by year">
    ${MONTH_STARTS.map((x, month) => html`<text x="${x + STRIP / 24}" y="12" text-anchor="middle">${months[month]}</text>`)}
    ${years.map((year, row) => yearRow(year, TOP + row * ROW, zone)).reverse()}
  </svg>`;
}

export const legend = (): Markup =>
  html`<p class="legend">${STATES.toReversed().map(
    (state) => html`<span><i class="${state}"></i>${describeOutcome(state)}</span>`,
  )}<span><i class="unasked"></i>not asked for</span></p>`;
