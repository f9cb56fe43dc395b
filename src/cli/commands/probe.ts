import { text } from '../../index.js';
import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

export const probe = defineCommand({
  usage: 'probe',
  summary: "Find a source's row cap and span limit",
  options: { ...RANGE_OPTIONS, ...SOURCE_OPTION },
  examples: [['backfill probe --from 2020 --to 2023', 'Pick a range with many records']],
  async run({ from, to, source }, context) {
    const dataset = await context.dataset();
    const result = await dataset.probe({ from, to, source });
    await context.printResult(result, () => text.probeText(result));
    return result.sources.some(({ problem }) => problem !== null) ? EXIT.incomplete : EXIT.done;
  },
});
