import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';
import { harmlessData } from '../print/data.js';
import { plainSummary } from '../print/summary.js';

export const watch = defineCommand({
  usage: 'watch',
  summary: 'Update again and again, and print each new record once',
  options: {
    every: { type: 'string', describe: 'The time between cycles [default: 5m]' },
    cycles: { type: 'string', describe: 'Stop after this many' },
    notify: { type: 'string', describe: 'Also POST the records to this URL' },
    where: { type: 'string', describe: 'Only records that meet this SQL condition' },
    changes: { type: 'boolean', describe: 'Also announce amendments and withdrawals' },
    message: { type: 'string', describe: 'POST each record as chat text, from this template' },
  },
  examples: [
    ['backfill watch --every 5m >> new.jsonl', 'One JSON line for each new record'],
    ['backfill watch --cycles 1 --notify "$HOOK_URL"', 'From cron, to a webhook'],
    ['backfill watch --where "price < 200" --changes', 'Also when a price falls that low'],
  ],
  resume: text.phrase`The next ${text.backfill('watch')} goes on from here.`,
  summarisesWarnings: true,
  async run({ every, cycles, notify, where, changes, message }, context) {
    if (cycles !== undefined && !/^[1-9]\d*$/.test(cycles))
      throw new UsageError(`--cycles ${cycles}: write a whole number from 1, or leave it out to watch for ever.`);
    const dataset = await context.dataset();
    const { complete, waiting } = await dataset.watch({
      every,
      cycles: cycles === undefined ? undefined : Math.min(Number(cycles), Number.MAX_SAFE_INTEGER),
      notify,
      where,
      changes,
      message,
      write: harmlessData(context),
      onUpdate(summary, elapsed) {
        (summary.complete ? context.note : context.fail)(
          plainSummary(summary, { zone: dataset.timezone, elapsed }, context),
        );
      },
      onFailure: context.fail,
    });
    if (waiting > 0)
      context.fail(
        context.spell(text.phrase`run ${text.backfill('watch', '--cycles', '1')} with --notify to send them.`),
      );
    return complete ? EXIT.done : EXIT.incomplete;
  },
});
