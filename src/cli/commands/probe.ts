import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

export const probe = defineCommand({
  usage: 'probe',
  summary: "Find a source's row cap and span limit",
  options: { ...RANGE_OPTIONS, ...SOURCE_OPTION },
  examples: [['backfill probe --from 2020 --to 2023', 'Pick a range with many records']],
  async run({ from, to, source }, context) {
    if (from === undefined) throw new UsageError('probe needs --from: the start of a range with many records.');
    const workspace = await context.workspace();
    const operations = await import('../../api/operations.js');
    const { probeText } = await import('../print/probe.js');
    const result = await operations.probe(workspace, { from, to, source });
    await (context.json ? context.printJson(result) : context.print(probeText(result)));
    return result.sources.some(({ problem }) => problem !== null) ? EXIT.incomplete : EXIT.done;
  },
});
