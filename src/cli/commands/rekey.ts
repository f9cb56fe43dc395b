import { text } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';

export const rekey = defineCommand({
  usage: 'rekey',
  summary: 'Rebuild the records after key, fields or map changed',
  options: { 'dry-run': { type: 'boolean', describe: 'Show what would merge or part, and change nothing' } },
  examples: [['backfill rekey --dry-run', 'Look before rebuilding']],
  resume: text.phrase`A rekey is done whole or not at all. Run ${text.backfill('rekey')} to start again.`,
  async run({ 'dry-run': dryRun }, context) {
    const dataset = await context.dataset();
    const result = await dataset.rekey({ dryRun });
    await context.printResult(result, () => text.rekeyText(result, context));
    return EXIT.done;
  },
});
