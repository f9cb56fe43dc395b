import { text } from '../../index.js';
import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION, wordsOf } from '../command.js';

export const reconcile = defineCommand({
  usage: 'reconcile',
  summary: 'List the records that only a later source has',
  options: {
    withdraw: { type: 'boolean', describe: 'Withdraw them. They stay in history' },
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
  },
  examples: [
    ['backfill reconcile', 'Each beside its likely twin'],
    ['backfill reconcile --to 2025 --withdraw', 'Retire those up to 2025'],
  ],
  async run({ withdraw, from, to, source }, context) {
    const dataset = await context.dataset();
    const result = await dataset.reconcile({ withdraw, from, to, source });
    const words = wordsOf({ from, to, source });
    const next = text.phrase`They may be real. To withdraw them all, run ${text.backfill('reconcile', ...words, '--withdraw')}.`;
    const advice = result.records.length > 0 && !withdraw ? [text.oneLine(context.spell(next))] : [];
    await context.printResult(result, () =>
      [...text.reconciliationLines(result, dataset.timezone, context.paint), ...advice].join('\n'),
    );
    return EXIT.done;
  },
});
