import { text } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';

export const lag = defineCommand({
  usage: 'lag',
  summary: 'Show how late records arrive, and the lookback that follows',
  examples: [['backfill lag --json', 'The percentiles, for a script']],
  async run(_, context) {
    const dataset = await context.dataset();
    const result = await dataset.lag();
    await context.printResult(result, () => text.lagText(result));
    return EXIT.done;
  },
});
