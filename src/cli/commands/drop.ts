import { defineCommand, EXIT } from '../command.js';

export const drop = defineCommand({
  usage: 'drop',
  summary: 'Remove the dataset, its history and its ledger',
  options: { yes: { type: 'boolean', describe: 'Do it. It cannot be undone' } },
  examples: [['backfill drop --yes', 'Other datasets in the database stay']],
  async run({ yes }, context) {
    const dataset = await context.dataset();
    const result = await dataset.drop({ yes });
    await context.printResult(result, () =>
      result.dropped ? `Dropped ${dataset.name}.` : `The database has no dataset ${dataset.name}.`,
    );
    return EXIT.done;
  },
});
