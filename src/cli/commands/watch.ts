import { DAY, parseDuration } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT } from '../command.js';

/** A timer cannot wait for 25 days. */
const LONGEST_DAYS = 21;

function intervalOf(text: string): number {
  const every = parseDuration(text);
  if (every && every <= LONGEST_DAYS * DAY) return every;
  throw new UsageError(`--every ${text}: write a duration above 0 and up to ${LONGEST_DAYS}d, such as 30s, 5m or 1h.`);
}

function cyclesOf(text: string | undefined): number {
  if (text === undefined) return Infinity;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new UsageError(`--cycles ${text}: write a whole number from 1, or leave it out to watch for ever.`);
}

export const watch = defineCommand({
  usage: 'watch',
  summary: 'Update again and again, and print each new record once',
  options: {
    every: { type: 'string', describe: 'The time between cycles [default: 5m]' },
    cycles: { type: 'string', describe: 'Stop after this many' },
    notify: { type: 'string', describe: 'Also POST the records to this URL' },
  },
  examples: [
    ['backfill watch --every 5m >> new.jsonl', 'One JSON line for each new record'],
    ['backfill watch --cycles 1 --notify "$HOOK_URL"', 'From cron, to a webhook'],
  ],
  resume: 'The next `backfill watch` goes on from here.',
  summarisesWarnings: true,
  async run({ every = '5m', cycles, notify }, context) {
    const options = { every: intervalOf(every), cycles: cyclesOf(cycles), notify };
    const workspace = await context.workspace();
    const { plan } = await import('../../api/operations.js');
    // An update that cannot be planned must leave no new database behind.
    if (workspace.isNew()) await plan(workspace, {});
    const { runDataset } = await import('../../sync/run.js');
    const { watchDataset } = await import('../../operations/watch/watch.js');
    const { harmlessData } = await import('../print/data.js');
    const { summaryText } = await import('../print/summary.js');
    const { createPaint } = await import('../print/text.js');
    const style = { ...context, paint: createPaint(false) };
    const last = await watchDataset(options, {
      ...workspace,
      update: (session) => runDataset(session, {}),
      write: harmlessData(context),
      onUpdate(summary, elapsed) {
        const text = summaryText(summary, { zone: workspace.dataset.timezone, elapsed }, style);
        (summary.complete ? context.note : context.fail)(text);
      },
      onFailure: (message) => context.fail(context.spell(message)),
    });
    if (last.error) throw last.error;
    if (last.waiting > 0) context.fail(context.spell('run `backfill watch --cycles 1` with --notify to send them.'));
    return last.summary?.complete && last.waiting === 0 ? EXIT.done : EXIT.incomplete;
  },
});
