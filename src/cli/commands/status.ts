import { text } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';
import { isStdout } from '../stdout.js';

export const status = defineCommand({
  usage: 'status',
  summary: 'Show coverage, gaps and what is known of each source',
  options: { html: { type: 'string', describe: 'Also write the report page to this file' } },
  examples: [['backfill status --html report.html', 'One page to attach or print']],
  async run({ html }, context) {
    const dataset = await context.dataset();
    const write = html !== undefined && isStdout(html) ? context.write : undefined;
    const found = await dataset.status({ html, write });
    if (!write) {
      if (html !== undefined) context.note(`Wrote ${html}.`);
      await context.printResult(found, () => text.statusText(found, context));
    }
    return found.complete ? EXIT.done : EXIT.incomplete;
  },
});
