import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

export const preview = defineCommand({
  usage: 'preview',
  summary: "Walk one window's pages and show what would be stored",
  options: { ...RANGE_OPTIONS, ...SOURCE_OPTION },
  examples: [['backfill preview --from 2024-03 --to 2024-03', 'Try the paging and the selectors']],
  resume: 'A preview stores nothing. Run the same backfill command to start again.',
  async run({ from, to, source }, context) {
    const workspace = await context.workspace();
    const { preview: walk } = await import('../../operations/preview/preview.js');
    const { stringifyJson } = await import('../../records/write-json.js');
    const { previewText } = await import('../print/preview.js');
    const { harmlessJson } = await import('../print/text.js');
    const result = await walk(workspace.dataset, { from, to, source }, workspace);
    const text = context.json
      ? harmlessJson(stringifyJson(result))
      : previewText(result, workspace.dataset.timezone, context);
    await context.print(text);
    return result.problem === null ? EXIT.done : EXIT.incomplete;
  },
});
