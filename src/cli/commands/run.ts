import { text } from '../../index.js';
import { BUDGET_OPTIONS, budgetOptionsOf } from '../budget-options.js';
import { DISTRIBUTED_OPTION, defineCommand, EXIT, PARTITION_OPTION, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';
import { printSummary } from '../print/summary.js';

export const run = defineCommand({
  usage: '$0',
  summary: 'Fetch what the range lacks; without --from, update',
  options: {
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
    ...PARTITION_OPTION,
    refetch: { type: 'boolean', describe: 'Ask again for time that is already covered' },
    'dry-run': { type: 'boolean', describe: 'Print the plan and send nothing' },
    'allow-withdrawals': { type: 'boolean', describe: 'Apply withdrawals that were held back' },
    'keep-coverage': { type: 'boolean', describe: "Keep the ledger although a source's query changed" },
    ...BUDGET_OPTIONS,
    ...DISTRIBUTED_OPTION,
  },
  examples: [
    ['backfill demo', 'See it work on a made-up archive'],
    ['backfill --from 2006-01-01', 'Fetch everything since 2006'],
    ['backfill', 'Bring it up to date'],
    ['backfill export --out all.parquet', 'Take the records elsewhere'],
  ],
  summarisesWarnings: true,
  async run(args, context) {
    const dataset = await context.dataset();
    const { from, to, source, refetch, 'allow-withdrawals': allowWithdrawals, 'keep-coverage': keepCoverage } = args;
    const options = {
      from,
      to,
      source,
      partition: args.partition,
      refetch,
      allowWithdrawals,
      keepCoverage,
      distributed: args.distributed,
      ...budgetOptionsOf(args),
    };
    if (args['dry-run']) {
      const plan = await dataset.run({ ...options, dryRun: true });
      await context.printResult(plan, () => text.planText(plan, dataset));
      return EXIT.done;
    }
    const summary = await dataset.run(options);
    return printSummary(summary, { zone: dataset.timezone, elapsed: context.elapsed() }, context);
  },
});
