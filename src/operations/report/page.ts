import { backfill, type CommandTarget, spellCommand } from '../../core/command-line.js';
import { dayOf } from '../../core/grid.js';
import type { Gap } from '../../sync/summary.js';
import { dayFlags, describeAdvice } from './advice-text.js';
import { calendar, legend } from './calendar.js';
import { latenessChart, sizeChart, volumeChart } from './charts.js';
import { checkSection, evidenceSection, warningSection } from './checks.js';
import { completeShare } from './coverage.js';
import { describeBounds, describeDaysOf, describeInstant, describeOutcome, describeRange } from './gap-text.js';
import { html, type Markup, table, withCode } from './markup.js';
import {
  describeSource,
  describeVerdict,
  provisionalTime,
  type ReportData,
  type SourceStatus,
  type Status,
  stretchesIn,
} from './status.js';
import { style } from './style.js';
import { briefTally, counted, formatCount, streamLabel } from './wording.js';

const MOST_GAPS = 200;

function heading(status: Status): Markup {
  const provisional = provisionalTime(status.sources);
  const facts = {
    'Current records': formatCount(status.records),
    'Time complete': completeShare(status.sources.flatMap(stretchesIn)) || '–',
    ...(provisional && { 'Provisional since': dayOf(provisional.start, status.timezone) }),
    'Open gaps': formatCount(status.gaps.length),
    'Accepted gaps': formatCount(status.accepted.length),
  };
  const good = status.complete && status.runs.length > 0;
  const range = describeRange(status.range, status.timezone);
  return html`<header><h1>${status.dataset}</h1><span class="verdict ${good && 'good'}">${describeVerdict(status)}</span></header>
    <p>${range && `${range} · `}as of ${describeInstant(status.as_of, status.timezone)}, ${status.timezone}${status.partition.length > 0 && ` · only ${status.partition.join(', ')}`}${status.running && ' · a run is under way'}</p>
    <dl>${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function sourceCoverage(source: SourceStatus, zone: string): Markup {
  const { name, url, coverage, last_complete_at: last } = source;
  const undated = html`<p>${last ? `Last read whole at ${describeInstant(last, zone)}.` : 'No complete window yet.'}</p>`;
  return html`<figure><h3>${name} <small>${describeSource(source).join(' · ')}</small></h3>
    ${url !== null && html`<p><code>${url}</code></p>`}
    ${coverage.length > 0 ? calendar(source, zone) : undated}</figure>`;
}

function coverageSection({ sources, timezone: zone }: Status): Markup {
  const provisional = provisionalTime(sources);
  return html`<section class="coverage"><h2>Sources and coverage</h2>
    ${sources.some(({ coverage }) => coverage.length > 0) && legend()}${sources.map((source) => sourceCoverage(source, zone))}
    ${provisional && html`<p class="notice">${describeDaysOf(provisional, zone)} is provisional. The source may still add records for that time, so counts for it can rise.</p>`}</section>`;
}

function gapSection({ gaps, accepted, advice, repair, timezone: zone, runs }: Status, target?: CommandTarget): Markup {
  const gapsCommand = (...flags: string[]) => html`<code>${spellCommand(backfill('gaps', ...flags), target)}</code>`;
  const row = (gap: Gap, state: string, remedy: Markup | string) => [
    describeBounds(gap, zone),
    streamLabel(gap),
    html`<span class="outcome"><i class="${state}"></i>${describeOutcome(state)}</span>`,
    gap.reason,
    remedy,
  ];
  const choices = advice
    .map((each) => describeAdvice(each, zone, target))
    .map(
      ({ cause, choices }) =>
        html`<p>${cause}</p><ul>${choices.map((choice) => html`<li>${withCode(choice)}</li>`)}</ul>`,
    );
  const rows = [
    ...gaps.slice(0, MOST_GAPS).map((gap) => row(gap, gap.outcome, gapsCommand(...dayFlags(gap, zone)))),
    ...accepted.slice(0, MOST_GAPS).map((gap) => row(gap, 'accepted', '')),
  ].slice(0, MOST_GAPS);
  const unlisted = gaps.length + accepted.length - rows.length;
  const none =
    runs.length > 0 ? 'None. Complete windows cover all the time that was asked for.' : 'Nothing was asked for yet.';
  return html`<section class="gaps"><h2>Gaps</h2>
    ${rows.length > 0 ? table(['When', 'Source', 'Outcome', 'Reason', 'To try again'], rows) : html`<p>${none}</p>`}
    ${unlisted > 0 && html`<p>And ${formatCount(unlisted)} more: ${gapsCommand('--list')}</p>`}
    ${choices}
    ${repair.map((each) => html`<p>${advice.length > 0 ? 'After a change' : 'To repair'}: <code>${each}</code></p>`)}</section>`;
}

function sizeSection({ status, answers }: ReportData): Markup {
  const figures = status.sources.flatMap(({ name, row_cap }) => {
    const sizes = answers.get(name) ?? [];
    return sizes.length > 0 ? html`<figure><h3>${name}</h3>${sizeChart(sizes, row_cap)}</figure>` : [];
  });
  const key = html`<p class="legend"><span><i class="bar"></i>whole answer</span><span><i class="truncated"></i>cut short or asked again in parts</span></p>`;
  return html`<section class="sizes"><h2>Rows against window width</h2>
    ${figures.length > 0 ? [key, figures] : html`<p>No source was asked by date.</p>`}</section>`;
}

function latenessSection({ lag }: ReportData): Markup {
  const figures = lag.sources.flatMap((source) => {
    if (source.p50_days === null || source.p99_days === null) return [];
    return html`<figure><h3>${source.name} <small>half within ${counted(source.p50_days, 'day')}, 99% within ${formatCount(source.p99_days)}</small></h3>${latenessChart(source)}</figure>`;
  });
  return html`<section class="lateness"><h2>Lateness</h2>
    <p>${figures.length === 0 && 'No late record seen so far. '}Updates ask again for the last ${counted(lag.lookback_days, 'day')}.</p>${figures}</section>`;
}

function runSection({ runs, timezone: zone }: Status): Markup {
  const rows = runs.map((run) => [
    describeInstant(run.started_at, zone),
    describeRange(run, zone) || 'the latest',
    briefTally(run.windows),
    briefTally(run.records),
  ]);
  return html`<section class="runs"><h2>Recent runs</h2>${table(['Started', 'Asked for', 'Windows', 'Changes'], rows)}</section>`;
}

function reportSection(report: ReportData, target?: CommandTarget): Markup {
  const { status, volume } = report;
  return html`<article id="dataset-${status.dataset}">${heading(status)}
${coverageSection(status)}
${gapSection(status, target)}
${checkSection(report, target)}${warningSection(report)}
${volume.buckets.length > 0 && html`<figure class="volume"><h2>Records over time</h2>${volumeChart(volume, status.timezone)}</figure>`}
${evidenceSection(report)}
<div class="pair">${sizeSection(report)}${latenessSection(report)}</div>
${status.runs.length > 0 && runSection(status)}</article>`;
}

/** One page that needs nothing else, and whose policy lets it load and run nothing. */
const reportDocument = (title: string, body: Markup): string =>
  html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}: coverage report</title>${style}</head><body>
${body}
<footer>Made by backfill from its ledger. A window is complete only where there is evidence that the source's answer was whole.
Records that a source never serves cannot be seen from here.</footer>
</body></html>
`.markup;

export const reportPage = (report: ReportData, target?: CommandTarget): string =>
  reportDocument(report.status.dataset, reportSection(report, target));

/** An overview of the datasets, and then the report of each. Each has its own target, so that commands name their dataset. */
export function projectPage(
  title: string,
  reports: readonly ReportData[],
  targetOf: (dataset: string) => CommandTarget | undefined,
): string {
  const rows = reports.map(({ status }) => [
    html`<a href="#dataset-${status.dataset}">${status.dataset}</a>`,
    describeVerdict(status),
    describeRange(status.range, status.timezone),
    formatCount(status.records),
    formatCount(status.gaps.length),
  ]);
  const sections = reports.map((report) => reportSection(report, targetOf(report.status.dataset)));
  return reportDocument(
    title,
    html`<h1>${title}</h1>${table(['Dataset', 'State', 'Time', 'Records', 'Open gaps'], rows)}${sections}`,
  );
}
