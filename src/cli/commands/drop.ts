import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT } from '../command.js';

export const drop = defineCommand({
  usage: 'drop',
  summary: 'Remove the dataset, its history and its ledger',
  options: { yes: { type: 'boolean', describe: 'Do it. It cannot be undone' } },
  examples: [['backfill drop --yes', 'Other datasets in the database stay']],
  async run({ yes }, context) {
    const workspace = await context.workspace();
    const { name } = workspace.dataset;
    if (!yes)
      throw new UsageError(
        `This removes ${name} with its history and ledger, for good. To do so, run \`backfill drop --yes\`.`,
      );
    const { dropDataset } = await import('../../operations/rekey/drop.js');
    const dropped = !workspace.isNew() && (await dropDataset(await workspace.database(), name));
    if (context.json) await context.printJson({ dataset: name, dropped });
    else await context.print(dropped ? `Dropped ${name}.` : `The database has no dataset ${name}.`);
    return EXIT.done;
  },
});
