import { BUDGET_OPTIONS, budgetOptionsOf } from '../budget-options.js';
import { DISTRIBUTED_OPTION, defineCommand, PARTITION_OPTION, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';
import { printSummary } from '../print/summary.js';

export const gaps = defineCommand({
  usage: 'gaps',
  summary: 'Fetch the gaps again, and nothing else',
  options: {
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
    ...PARTITION_OPTION,
    list: { type: 'boolean', describe: 'Only list them' },
    accept: { type: 'string', describe: 'Accept those that were tried, for this reason' },
    'allow-withdrawals': { type: 'boolean', describe: 'Apply withdrawals that were held back' },
    ...BUDGET_OPTIONS,
    ...DISTRIBUTED_OPTION,
  },
  examples: [
    ['backfill gaps --list', 'Which days are missing, and why'],
    ['backfill gaps --to 2009 --accept "never digitised"', 'Stop asking for them'],
  ],
  summarisesWarnings: true,
  async run(args, context) {
    const { from, to, source, partition, list, accept, distributed, 'allow-withdrawals': allowWithdrawals } = args;
    const dataset = await context.dataset();
    const summary = await dataset.gaps({
      from,
      to,
      source,
      partition,
      list,
      accept,
      distributed,
      allowWithdrawals,
      ...budgetOptionsOf(args),
    });
    const elapsed = list || accept !== undefined ? null : context.elapsed();
    return printSummary(summary, { zone: dataset.timezone, elapsed }, context);
  },
});
