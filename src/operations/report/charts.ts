import { max, nice, ticks } from 'd3-array';
import { dayOf } from '../../core/grid.js';
import type { LagResult } from '../../sync/results.js';
import { html, type Markup } from './markup.js';
import type { PlottedAnswer, ReportData } from './status.js';
import { counted, describeDays, formatCount } from './wording.js';

const [LEFT, RIGHT, TOP, BOTTOM] = [52, 14, 14, 38];

interface Frame {
  /** From a share of the width, 0 to 1. */
  x(share: number): number;
  y(value: number): number;
}

interface Chart {
  readonly title: string;
  readonly width: number;
  readonly highest: number;
  readonly labels: readonly (readonly [share: number, text: string])[];
  readonly caption: string;
}

function chart({ title, width, highest, labels, caption }: Chart, draw: (frame: Frame) => Markup): Markup {
  const height = width > 500 ? 180 : 210;
  const [, top] = nice(0, Math.max(1, highest), 4);
  const x = (share: number) => LEFT + share * (width - LEFT - RIGHT);
  const y = (value: number) => height - BOTTOM - (value / top) * (height - TOP - BOTTOM);
  const rule = (value: number) => html`<path class="rule" d="M${x(0)} ${y(value)}H${x(1)}"/>
    <text x="${LEFT - 6}" y="${y(value) + 4}" text-anchor="end">${formatCount(value)}</text>`;
  return html`<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}">
    ${ticks(0, top, 4).filter(Number.isInteger).map(rule)}
    ${labels.map(([share, text]) => html`<text x="${x(share)}" y="${y(0) + 15}" text-anchor="middle">${text}</text>`)}
    <text x="${x(0.5)}" y="${height - 4}" text-anchor="middle">${caption}</text>
    ${draw({ x, y })}
  </svg>`;
}

function barChart(
  look: Pick<Chart, 'title' | 'width' | 'caption'>,
  bars: readonly { name: string; label: string | null; records: number }[],
): Markup {
  const labels = bars.flatMap(({ label }, index) => (label ? [[(index + 0.5) / bars.length, label] as const] : []));
  const every = Math.ceil(labels.length / (look.width / (10 + 7 * (max(labels, ([, text]) => text.length) ?? 0))));
  const highest = max(bars, ({ records }) => records) ?? 0;
  return chart({ ...look, highest, labels: labels.filter((_, index) => index % every === 0) }, ({ x, y }) => {
    const step = x(1 / bars.length) - x(0);
    const bar = ({ name, records }: (typeof bars)[number], index: number) => {
      const height = records > 0 ? Math.max(1, y(0) - y(records)) : 0;
      return html`<rect class="bar" x="${x(0) + (index + 0.1) * step}" y="${y(0) - height}" width="${step * 0.8}" height="${height}"><title>${name}: ${counted(records, 'record')}</title></rect>`;
    };
    return html`${bars.map(bar)}`;
  });
}

export function volumeChart({ unit, buckets }: ReportData['volume'], zone: string): Markup {
  const byYearOnly = unit === 'month' && buckets.length > 36;
  const bars = buckets.map(({ start, records }) => {
    const name = dayOf(start, zone).slice(0, { day: 10, month: 7, year: 4 }[unit]);
    return { name, records, label: byYearOnly ? (name.endsWith('-01') ? name.slice(0, 4) : null) : name };
  });
  return barChart({ title: 'Records over time', width: 920, caption: `records a ${unit}` }, bars);
}

export function latenessChart({ histogram }: LagResult['sources'][number]): Markup {
  const bars = histogram.map((bin) => ({
    name: `${describeDays(bin)} days`,
    label: describeDays(bin),
    records: bin.records,
  }));
  return barChart({ title: 'Lateness', width: 448, caption: 'days late' }, bars);
}

export function sizeChart(answers: readonly PlottedAnswer[], cap: number | null): Markup {
  const [, widest] = nice(0, max(answers, ({ days }) => days) || 1, 6);
  const labels = ticks(0, widest, 6).map((days) => [days / widest, formatCount(days)] as const);
  const highest = Math.max((cap ?? 0) * 1.1, max(answers, ({ rows }) => rows) ?? 0);
  const look = { title: 'Rows against window width', width: 448, highest, labels, caption: 'window width in days' };
  return chart(look, ({ x, y }) => {
    // Answers that fall on one pixel are drawn once, so that the page stays small.
    const dots = new Map(
      answers.map(({ days, rows, whole }) => {
        const [cx, cy] = [Math.round(x(days / widest)), Math.round(y(rows))];
        return [
          `${cx} ${cy} ${whole}`,
          html`<circle class="dot ${whole ? 'bar' : 'truncated'}" cx="${cx}" cy="${cy}" r="3"/>`,
        ];
      }),
    );
    return html`${[...dots.values()]}${
      cap !== null &&
      html`<path class="cap" d="M${x(0)} ${y(cap)}H${x(1)}"/><text class="short" x="${x(0) + 4}" y="${y(cap) - 6}">cap: ${counted(cap, 'row')}</text>`
    }`;
  });
}
