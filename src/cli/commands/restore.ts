import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT } from '../command.js';

export const restore = defineCommand({
  usage: 'restore <file>',
  summary: 'Read a dump into a database that lacks the dataset',
  positionals: { file: 'A file that backfill dump wrote' },
  examples: [['backfill restore trades.dump --database postgres://host/name', 'Move to a server']],
  resume: 'A restore is all or nothing. Run the same backfill command again.',
  async run({ file }, context) {
    if (!file || file === '-') throw new UsageError('Name the file to read, as in `backfill restore items.dump`.');
    const { dataset, database, signal } = await context.workspace();
    const { restoreDataset } = await import('../../operations/dump/restore.js');
    const { counted } = await import('../../operations/report/wording.js');
    const summary = await restoreDataset(database, dataset.name, file, signal);
    const versions = counted(summary.rows.versions ?? 0, 'record version');
    if (context.json) await context.printJson(summary);
    else await context.print(`Restored ${dataset.name} as of ${summary.created_at}: ${versions} and the ledger.`);
    return EXIT.done;
  },
});
