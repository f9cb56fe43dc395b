// The parts of the report that say why the numbers can be believed, and what speaks against them.
import { backfill, type CommandTarget, spellCommand } from '../../core/command-line.js';
import type { EvidenceKind } from '../../core/ledger.js';
import { describeSample } from '../../history/audit-sample.js';
import { describeInstant } from './gap-text.js';
import { html, type Markup, table, withCode } from './markup.js';
import type { ReportData } from './status.js';
import { counted, formatCount } from './wording.js';

const MOST_WARNINGS = 30;

const MEANINGS: Record<EvidenceKind, string> = {
  total: 'The source said how many records it has for the window, and that many arrived.',
  larger_answer: 'The source also gave a clearly larger answer, so this one was not cut off by a limit on size.',
  earlier_answer:
    'This partition gave a clearly larger answer before, and the source gave one afterwards, so no limit on size cut this one.',
  few_rows:
    'The window has fewer than ten records, too few for a limit on size, and the source was not just answering with nothing.',
  smallest_window:
    'The window is as narrow as the source allows, no limit was ever seen, and a wider window showed no cut.',
  split_by: 'The window was too full, so it was fetched in parts, each of them under the limit.',
  reach:
    'The source gave records from both ends of a window this wide, so it does not quietly shorten the time asked for.',
  halves: 'Each half of the window was asked for by itself, and neither had a record that the whole lacked.',
  interior: 'The answer was in order of time and was cut off at one end. Only the time before the cut was counted.',
  end_of_pages: 'Every page was read, until the source had no more.',
  newest_first: 'The source lists its newest records first, and was read from the top down to this time.',
  max_pages: 'Reading stopped at the number of pages that the config sets. The source may have more.',
};

export function checkSection({ status, audits, evidence }: ReportData, target?: CommandTarget): Markup {
  const command = (...words: string[]) => html`<code>${spellCommand(backfill(...words), target)}</code>`;
  const notMade = (...words: string[]) => [html`Not made. To make it: ${command(...words)}`, ''];
  const made = (result: string, { audited_at }: { audited_at: string }) => [
    result,
    describeInstant(audited_at, status.timezone),
  ];
  const compared = (audit: NonNullable<typeof audits.totals>) =>
    made(`${formatCount(audit.passed)} of ${counted(audit.checks, 'total')} matched the stored records.`, audit);
  const { sample, totals, counts } = audits;
  const byTotal = evidence.get('total');
  const rows = [
    [
      'Totals in the answers',
      ...(byTotal
        ? [`In ${counted(byTotal, 'window')}, as many records arrived as the source said it had.`, 'while fetching']
        : ['No window was proven by a total from the source.', '']),
    ],
    ...(counts ? [["The source's own counts", ...compared(counts)]] : []),
    ['Totals from elsewhere', ...(totals ? compared(totals) : notMade('verify', 'FILE'))],
    [
      'Audit of a random sample',
      ...(sample ? made(describeSample(sample), sample) : notMade('verify', '--sample', '60')),
    ],
    ...status.unmatched.map(({ source, records }) => [
      'Sources compared',
      html`${counted(records, 'record')} only in ${source}, which may be real or counted twice. To list them: ${command('reconcile')}`,
      '',
    ]),
  ];
  return html`<section class="checks"><h2>Checks</h2>${table(['Check', 'Result', 'When'], rows)}</section>`;
}

export function warningSection({ warnings, status }: ReportData): Markup {
  const rows = warnings
    .slice(0, MOST_WARNINGS)
    .map(({ code, message, at }) => [
      html`<code>${code}</code>`,
      html`${withCode(message)}`,
      describeInstant(at, status.timezone),
    ]);
  return html`<section class="warnings"><h2>Warnings</h2>
    ${rows.length > 0 ? table(['Warning', 'What it said', 'Last given'], rows) : html`<p>None is on record.</p>`}
    ${warnings.length > rows.length && html`<p>And ${formatCount(warnings.length - rows.length)} more.</p>`}</section>`;
}

export function evidenceSection({ evidence }: ReportData): Markup | false {
  const rows = [...evidence].map(([kind, windows]) => [
    html`<code>${kind}</code>`,
    MEANINGS[kind],
    formatCount(windows),
  ]);
  return (
    rows.length > 0 &&
    html`<section class="evidence"><h2>What “complete” rests on</h2>
    <p>Records are asked for one stretch of time at once, called a window. Many sources cut an answer short without saying so.
    A window therefore counts as complete only with evidence that its answer was whole. It may have several kinds.</p>
    ${table(['Evidence', 'What it means', 'Windows'], rows)}</section>`
  );
}
