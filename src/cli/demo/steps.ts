import { isDeepStrictEqual } from 'node:util';
import { CannotRunError, type Summary, type TotalsVerification, text } from '../../index.js';
import { type Archive, BAD_DAY, FIRST_DAY, LAST_DAY } from './archive.js';
import { archiveConfig, configWithBulletin } from './config.js';
import { addDays, type Filing } from './filings.js';
import type { Sandbox } from './sandbox.js';

const { counted, describeBounds, formatCount } = text;

export interface Stage {
  readonly archive: Archive;
  readonly sandbox: Sandbox;
  /** Runs a command that fetches, and shows it with its summary. */
  fetch(args: readonly string[], expected?: number): Promise<Summary>;
  /** Shows a command, and gives its output. */
  ask(args: readonly string[]): Promise<string>;
}

export interface Step {
  readonly title: string;
  /** Gives what was caught, and throws if that is not what the archive holds. */
  play(stage: Stage): Promise<string>;
}

function insist(what: string, found: unknown, held: unknown): void {
  if (isDeepStrictEqual(found, held)) return;
  throw new CannotRunError(
    `The demo went wrong. ${what}: found ${JSON.stringify(found)}, expected ${JSON.stringify(held)}.`,
  );
}

const changes = ({ records }: Summary) => [records.new, records.amended, records.withdrawn];
const onBadDay = ({ filings }: Archive) => filings.filter(({ day }) => day === BAD_DAY).length;

const backfill: Step = {
  title: 'Twenty years from an archive that cuts its answers and does not say so',
  async play({ archive, sandbox, fetch }) {
    sandbox.write('backfill.json', archiveConfig(archive.url));
    const summary = await fetch(['--from', FIRST_DAY], 3);
    const gaps = summary.gaps.map((gap) => describeBounds(gap, 'UTC'));
    insist('Gaps', gaps, [BAD_DAY]);
    insist('New, amended and withdrawn', changes(summary), [archive.filings.length - onBadDay(archive), 0, 0]);
    const { cutAnswers, doubles } = archive.faults;
    return [
      `${counted(cutAnswers, 'answer')} came back cut short, and the rest of each was fetched.`,
      `${counted(doubles.size, 'filing')} came in two spellings, and each is stored once.`,
      `${gaps} kept failing, so the run names it and exits 3.`,
    ].join('\n');
  },
};

const repair: Step = {
  title: 'The archive recovers',
  async play({ archive, fetch }) {
    archive.broken = false;
    const summary = await fetch(['gaps']);
    insist('New, amended and withdrawn', changes(summary), [onBadDay(archive), 0, 0]);
    return `The missing day's ${counted(summary.records.new, 'filing')} took ${counted(summary.requests, 'request')}.`;
  },
};

const verify: Step = {
  title: "A check against the archive's own books",
  async play({ archive: { filings }, sandbox, ask }) {
    const years = [...new Set(filings.map(({ day }) => day.slice(0, 4)))];
    const totals = years.map((year) => filings.filter(({ day }) => day.startsWith(year)).length);
    sandbox.write(
      'totals.csv',
      ['period,expected', ...years.map((year, index) => `${year},${totals[index]}`)].join('\n'),
    );
    const { checks }: TotalsVerification = JSON.parse(await ask(['verify', 'totals.csv', '--json']));
    insist(
      'Filings by year',
      checks.map(({ actual }) => actual),
      totals,
    );
    return `All ${checks.length} yearly totals match: ${counted(filings.length, 'filing')}.`;
  },
};

const update: Step = {
  title: 'The next day, a filing turns up weeks late and another is corrected',
  async play({ archive: { filings }, sandbox, fetch }) {
    sandbox.today = addDays(LAST_DAY, 1);
    const late = { id: 900_001, symbol: 'ELM', day: addDays(LAST_DAY, -25), published: sandbox.today, shares: 700 };
    const corrected = filings.at(-40) as Filing;
    corrected.shares *= 10;
    filings.push(late);
    const summary = await fetch([]);
    insist('New, amended and withdrawn', changes(summary), [1, 1, 0]);
    return `The update found the filing of ${late.day}. Filing ${corrected.id} has a new version, and the old one is in history.`;
  },
};

const secondSource: Step = {
  title: 'A second source: a CSV bulletin that is ahead of the archive',
  async play({ archive, sandbox, fetch }) {
    const day = sandbox.today;
    archive.unindexed.push(
      ...[1, 2, 3].map((n) => ({ id: 900_100 + n, symbol: 'ROWAN', day, published: day, shares: 100 * n })),
    );
    sandbox.write('backfill.json', configWithBulletin(archive.url));
    const summary = await fetch(['--from', '14d']);
    insist('New, amended and withdrawn', changes(summary), [archive.unindexed.length, 0, 0]);
    return `It added ${counted(summary.records.new, 'filing')}. Those that both sources list are stored once.`;
  },
};

const compare: Step = {
  title: 'Every stored record against what the archive holds',
  async play({ archive, ask }) {
    const spell = ({ id, symbol, day, published, shares }: Filing) => [id, symbol, day, published, shares].join();
    const lines = (await ask(['export', '--format', 'jsonl'])).trim().split('\n');
    const stored = new Set(lines.map((line) => spell(JSON.parse(line))));
    const held = [...archive.filings, ...archive.unindexed].map(spell);
    insist('Missing records', held.filter((filing) => !stored.has(filing)).slice(0, 3), []);
    insist('Records', lines.length, held.length);
    return `Complete: ${formatCount(lines.length)} records, with none missing, none twice and every value right.`;
  },
};

export const STEPS: readonly Step[] = [backfill, repair, verify, update, secondSource, compare];
