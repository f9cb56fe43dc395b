import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';
import { isStdout } from '../stdout.js';

export const dump = defineCommand({
  usage: 'dump <file>',
  summary: 'Write the dataset, its history and its ledger to one file',
  positionals: { file: 'The file to write, or to replace' },
  examples: [['backfill dump trades.dump', 'A backup that either kind of database can restore']],
  resume: 'The dump did not finish. Run the same backfill command again.',
  async run({ file }, context) {
    if (!file || file === '-')
      throw new UsageError(text.phrase`Name the file to write, as in ${text.backfill('dump', 'items.dump')}.`);
    const dataset = await context.dataset();
    const write = isStdout(file) ? context.write : undefined;
    if (write && process.stdout.isTTY) throw new UsageError('A dump is not for a terminal. Name a file.');
    const summary = await dataset.dump(file, { write });
    const line = `Dumped ${dataset.name} to ${file}: ${text.counted(summary.rows.versions ?? 0, 'record version')} and the ledger.`;
    if (write) context.note(line);
    else await context.printResult(summary, () => line);
    return EXIT.done;
  },
});
