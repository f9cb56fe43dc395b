import { text } from '../../index.js';
import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

export const preview = defineCommand({
  usage: 'preview',
  summary: "Walk one window's pages and show what would be stored",
  options: { ...RANGE_OPTIONS, ...SOURCE_OPTION },
  examples: [['backfill preview --from 2024-03 --to 2024-03', 'Try the paging and the selectors']],
  resume: 'A preview stores nothing. Run the same backfill command to start again.',
  async run({ from, to, source }, context) {
    const dataset = await context.dataset();
    const result = await dataset.preview({ from, to, source, exactNumbers: true });
    await context.print(
      context.json
        ? text.harmlessJson(text.stringifyJson(result))
        : text.previewText(result, dataset.timezone, context),
    );
    return result.problem === null ? EXIT.done : EXIT.incomplete;
  },
});
