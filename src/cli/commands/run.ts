import { DISTRIBUTED_OPTION, defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

export const run = defineCommand({
  usage: '$0',
  summary: 'Fetch what the range lacks; without --from, update',
  options: {
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
    refetch: { type: 'boolean', describe: 'Ask again for time that is already covered' },
    'dry-run': { type: 'boolean', describe: 'Print the plan and send nothing' },
    'allow-withdrawals': { type: 'boolean', describe: 'Apply withdrawals that were held back' },
    'keep-coverage': { type: 'boolean', describe: "Keep the ledger although a source's query changed" },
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
    const workspace = await context.workspace();
    const operations = await import('../../api/operations.js');
    const { planText, printSummary } = await import('../print/summary.js');
    const { from, to, source, refetch, 'allow-withdrawals': allowWithdrawals, 'keep-coverage': keepCoverage } = args;
    const options = { from, to, source, refetch, allowWithdrawals, keepCoverage };
    const zone = workspace.dataset.timezone;
    if (args['dry-run']) {
      const plan = await operations.plan(workspace, options);
      await (context.json ? context.printJson(plan) : context.print(planText(plan, workspace.dataset)));
      return EXIT.done;
    }
    const summary = await operations.run(workspace, { ...options, distributed: args.distributed });
    return printSummary(summary, { zone, elapsed: performance.now() }, context);
  },
});
