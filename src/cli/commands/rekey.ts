import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT } from '../command.js';

export const rekey = defineCommand({
  usage: 'rekey',
  summary: 'Rebuild the records after key, fields or map changed',
  options: { 'dry-run': { type: 'boolean', describe: 'Show what would merge or part, and change nothing' } },
  examples: [['backfill rekey --dry-run', 'Look before rebuilding']],
  resume: 'A rekey is done whole or not at all. Run `backfill rekey` to start again.',
  async run({ 'dry-run': dryRun }, context) {
    const workspace = await context.workspace();
    if (workspace.isNew()) throw new UsageError('Nothing is stored yet, so there is nothing to rekey.');
    const { rekey: rebuild } = await import('../../operations/rekey/rekey.js');
    const { rekeyText } = await import('../print/rekey.js');
    const result = await rebuild(await workspace.database(), workspace.dataset, workspace.clock, { dryRun });
    await (context.json ? context.printJson(result) : context.print(rekeyText(result, context)));
    return EXIT.done;
  },
});
