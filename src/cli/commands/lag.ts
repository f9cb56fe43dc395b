import { defineCommand, EXIT } from '../command.js';

export const lag = defineCommand({
  usage: 'lag',
  summary: 'Show how late records arrive, and the lookback that follows',
  examples: [['backfill lag --json', 'The percentiles, for a script']],
  async run(_, context) {
    const workspace = await context.workspace();
    const { measureLag } = await import('../../operations/lag/lag.js');
    const { lagText } = await import('../print/lag.js');
    const result = await measureLag(await workspace.readingSession());
    await (context.json ? context.printJson(result) : context.print(lagText(result)));
    return EXIT.done;
  },
});
