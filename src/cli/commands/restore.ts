import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';

export const restore = defineCommand({
  usage: 'restore <file>',
  summary: 'Read a dump into a database that lacks the dataset',
  positionals: { file: 'A file that backfill dump wrote' },
  examples: [['backfill restore trades.dump --database postgres://host/name', 'Move to a server']],
  resume: 'A restore is all or nothing. Run the same backfill command again.',
  async run({ file }, context) {
    if (!file || file === '-')
      throw new UsageError(text.phrase`Name the file to read, as in ${text.backfill('restore', 'items.dump')}.`);
    const summary = await (await context.project()).restore(file, { dataset: context.datasets });
    const versions = text.counted(summary.rows.versions ?? 0, 'record version');
    await context.printResult(
      summary,
      () => `Restored ${summary.dataset} as of ${summary.created_at}: ${versions} and the ledger.`,
    );
    return EXIT.done;
  },
});
