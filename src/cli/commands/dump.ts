import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT } from '../command.js';

export const dump = defineCommand({
  usage: 'dump <file>',
  summary: 'Write the dataset, its history and its ledger to one file',
  positionals: { file: 'The file to write, or to replace' },
  examples: [['backfill dump trades.dump', 'A backup that either kind of database can restore']],
  resume: 'The dump did not finish. Run the same backfill command again.',
  async run({ file }, context) {
    if (!file || file === '-') throw new UsageError('Name the file to write, as in `backfill dump items.dump`.');
    const workspace = await context.workspace();
    const { dumpDataset } = await import('../../operations/dump/dump.js');
    const { counted } = await import('../../operations/report/wording.js');
    const { guardOutput, isStdout } = await import('../output-guard.js');
    const { dataset, location, clock, signal } = workspace;
    const stream = isStdout(file) ? context.write : undefined;
    if (stream && process.stdout.isTTY) throw new UsageError('A dump is not for a terminal. Name a file.');
    if (!stream) await guardOutput({ path: file, place: file, location, dumpOf: dataset.name });
    const database = workspace.isNew() ? null : await workspace.database();
    const summary = await dumpDataset(database, dataset.name, file, { now: clock.now(), signal, stream });
    const versions = counted(summary.rows.versions ?? 0, 'record version');
    const text = `Dumped ${dataset.name} to ${file}: ${versions} and the ledger.`;
    if (stream) context.note(text);
    else await (context.json ? context.printJson(summary) : context.print(text));
    return EXIT.done;
  },
});
