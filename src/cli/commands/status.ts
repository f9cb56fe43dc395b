import { text } from '../../index.js';
import { defineCommand, EXIT, PARTITION_OPTION } from '../command.js';
import { isStdout } from '../stdout.js';

export const status = defineCommand({
  usage: 'status',
  summary: 'Show coverage, gaps and what is known of each source',
  options: {
    html: { type: 'string', describe: 'Also write the report page to this file' },
    'max-age': { type: 'string', describe: 'Exit 3 if the last complete update is older' },
    ...PARTITION_OPTION,
  },
  examples: [
    ['backfill status --html report.html', 'One page to attach or print'],
    ['backfill status --max-age 36h', 'For a monitor: have the updates stopped?'],
  ],
  async run({ html, 'max-age': maxAge, partition }, context) {
    const dataset = await context.dataset();
    const write = html !== undefined && isStdout(html) ? context.write : undefined;
    const found = await dataset.status({ html, write, maxAge, partition });
    if (!write) {
      if (html !== undefined) context.note(`Wrote ${html}.`);
      await context.printResult(found, () => text.statusText(found, context));
    }
    return found.complete && !found.stale ? EXIT.done : EXIT.incomplete;
  },
});
