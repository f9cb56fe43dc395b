import { backfill, type CommandTarget, phrase, spellPhrase } from '../../core/command-line.js';
import { MINUTE, SECOND } from '../../core/duration.js';
import { describeAdvice } from '../../operations/report/advice-text.js';
import { describeBounds, describeInstant, describeRange } from '../../operations/report/gap-text.js';
import { counted, formatCount, formatElapsed, tally } from '../../operations/report/wording.js';
import { isOfPartition } from '../../sync/stream.js';
import type { Gap, Plan, SpentBudget, Summary } from '../../sync/summary.js';
import type { OpenDataset } from '../types.js';
import { gapRows, MOST_LISTED, windowRows } from './partitions.js';
import { table } from './table.js';
import { oneLine, type Paint } from './terminal.js';

export interface TextStyle {
  readonly paint: Paint;
  /** The flags that recommended commands carry. */
  readonly target?: CommandTarget | undefined;
}

export interface SummaryView {
  readonly zone: string;
  /** Null where nothing was to be fetched: then every gap is listed, and no counts. */
  readonly elapsed: number | null;
}

const MOST_GAPS = 12;
const MOST_WARNINGS_OF_A_KIND = 20;
const MOST_WARNINGS_OF_PARTITIONS = 3;

export const labelled = (label: string, text: string, colour = (word: string) => word): string =>
  `  ${colour(label.padEnd(11))} ${text}`;

export function gapLines(
  { gaps, unconfirmed, accepted }: Pick<Summary, 'gaps' | 'unconfirmed' | 'accepted'>,
  zone: string,
  { paint, target }: TextStyle,
  most = MOST_GAPS,
): string[] {
  const section = (label: string, all: readonly Gap[], colour: (text: string) => string) => {
    const { rows, isSummed } = gapRows(all, zone);
    const rest =
      label === 'unconfirmed' ? '--json lists all' : spellPhrase(phrase`see ${backfill('gaps', '--list')}`, target);
    const more = rows.length > most ? [`and ${formatCount(rows.length - most)} more: ${rest}`] : [];
    const each = isSummed ? ['--json lists each partition, and --partition NAME=VALUE shows one'] : [];
    return [...table(rows.slice(0, most)), ...more, ...each].map((line) => labelled(label, line, colour));
  };
  return [
    ...section('gap', gaps, paint.bad),
    ...section('unconfirmed', unconfirmed, paint.warn),
    ...section('accepted', accepted, paint.faint),
  ];
}

export function warningLines(warnings: Summary['warnings'], { paint }: TextStyle): string[] {
  const line = (code: string, text: string) => labelled('warning', oneLine(`${code}: ${text}`), paint.warn);
  return [...new Set(warnings.map(({ code }) => code))].flatMap((code) => {
    const messages = warnings.filter((warning) => warning.code === code).map(({ message }) => message);
    const areOfPartitions = messages.length > MOST_LISTED && messages.every(isOfPartition);
    const most = areOfPartitions ? MOST_WARNINGS_OF_PARTITIONS : MOST_WARNINGS_OF_A_KIND;
    const more = messages.length - most;
    const rest = more > 0 ? [`and ${formatCount(more)} more: --json lists all`] : [];
    return [...messages.slice(0, most), ...rest].map((text) => line(code, text));
  });
}

export const repairLine = (command: string): string => `Run \`${oneLine(command)}\` to repair this.`;

export function repairLines(
  { repair, advice }: Pick<Summary, 'repair' | 'advice'>,
  zone: string,
  style: TextStyle,
): string[] {
  const changes = advice.flatMap((each) => {
    const { cause, choices } = describeAdvice(each, zone, style.target);
    return [oneLine(cause), ...choices.map((choice) => `  - ${oneLine(choice)}`)];
  });
  if (repair.length > 1) return [...changes, 'To repair this, run:', ...repair.map((each) => `  ${oneLine(each)}`)];
  if (changes.length === 0) return repair.map((each) => repairLine(each));
  return [...changes, ...repair.map((each) => `After a change, run \`${oneLine(each)}\`.`)];
}

function countLines({ windows, records, evidence, requests, sources, complete }: Summary, elapsed: number): string[] {
  const changed = records.new + records.amended + records.withdrawn > 0;
  const grounds = Object.entries(evidence)
    .filter(([, count]) => count > 0)
    .sort(([, a], [, b]) => b - a)
    .map(([kind, count], index) => `${index === 0 ? counted(count, 'window') : formatCount(count)} by ${kind}`)
    .join(', ');
  const nothingAsked = complete && requests === 0 ? 'the ledger already covers the range' : '';
  const proof = grounds || nothingAsked;
  return [
    labelled('windows', tally(windows, ['complete', 'failed', 'blocked', 'truncated'])),
    labelled('requests', `${formatCount(requests)} in ${formatElapsed(elapsed)}`),
    labelled('records', tally(records, ['new', 'unchanged', 'amended', 'withdrawn'])),
    ...(proof ? [labelled('evidence', oneLine(complete && !changed ? `nothing new: ${proof}` : proof))] : []),
    ...sources.flatMap(({ name, total, partitions }) => {
      const over = partitions ? ` in ${counted(partitions.length, 'partition')}` : '';
      return total === null ? [] : [labelled('total', `${oneLine(name)} reports ${formatCount(total)}${over}`)];
    }),
  ];
}

const LIMIT_NAMES = { max_requests: '--max-requests', max_time: '--max-time', quota: 'http.quota' };

function budgetLines({ limit, requests_needed, come_back, least_requests }: SpentBudget, zone: string): string[] {
  // The instant is shown to the minute, so it is rounded up.
  const back = come_back && new Date(Math.ceil(Date.parse(come_back) / MINUTE) * MINUTE).toISOString();
  const next = back ? `Come back after ${describeInstant(back, zone)} (${zone}).` : 'Run it again to go on.';
  return [
    `Stopped at ${LIMIT_NAMES[limit]}, with about ${counted(requests_needed, 'request')} left to do. ${next}`,
    ...(least_requests === null
      ? []
      : [`The budget was too small to prove anything: allow at least ${counted(least_requests, 'request')}.`]),
  ];
}

export function summaryText(summary: Summary, { zone, elapsed }: SummaryView, style: TextStyle): string {
  const { paint } = style;
  const done = summary.accepted.length > 0 ? 'complete but for accepted gaps' : 'complete';
  const verdict = summary.complete ? paint.good(done) : paint.bad('incomplete');
  return [
    [paint.strong(summary.dataset), describeRange(summary.range, zone), verdict].filter(Boolean).join('  '),
    ...(elapsed === null ? [] : countLines(summary, elapsed)),
    ...(elapsed === null && summary.gaps.length === 0 ? [labelled('gaps', 'none')] : []),
    ...gapLines(summary, zone, style, elapsed === null ? Infinity : MOST_GAPS),
    ...warningLines(summary.warnings, style),
    ...(summary.failed_on ?? []).map((code) => `Incomplete because of the warning ${oneLine(code)}.`),
    ...(summary.budget ? budgetLines(summary.budget, zone) : []),
    ...repairLines(summary, zone, style),
  ].join('\n');
}

export function planText(
  { dataset, windows, estimate }: Plan,
  { sources, timezone }: Pick<OpenDataset, 'sources' | 'timezone'>,
): string {
  const isFeed = (name: string) => sources.some((source) => source.name === name && !source.isReadToEnd);
  const describe = (window: Plan['windows'][number]) =>
    window.start === null && isFeed(window.source) ? 'the newest pages' : describeBounds(window, timezone);
  if (windows.length === 0) return `${dataset}  nothing to ask for: the ledger covers the range`;
  return [
    `${dataset}  ${counted(windows.length, 'window')} to ask for`,
    ...table(windowRows(windows, timezone, describe)).map((line) => `  ${line}`),
    ...(estimate
      ? [
          `About ${counted(estimate.requests, 'request')}, and at least ${formatElapsed(estimate.seconds * SECOND)} at the configured pace.`,
        ]
      : []),
    'Nothing was sent. A run also asks for evidence, and narrows a window that is cut short.',
  ].join('\n');
}
