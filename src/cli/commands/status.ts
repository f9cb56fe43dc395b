import { messageOf, UsageError } from '../../model/errors.js';
import { defineCommand, EXIT } from '../command.js';

export const status = defineCommand({
  usage: 'status',
  summary: 'Show coverage, gaps and what is known of each source',
  options: { html: { type: 'string', describe: 'Also write the report page to this file' } },
  examples: [['backfill status --html report.html', 'One page to attach or print']],
  async run({ html: file }, context) {
    const workspace = await context.workspace();
    const { gatherReport, gatherStatus } = await import('../../report/gather.js');
    const session = await workspace.readingSession();
    const db = workspace.isNew() ? null : (await workspace.database()).db;
    const found = await gatherStatus(session, db);
    if (file !== undefined) {
      const { writeFile } = await import('node:fs/promises');
      const { reportPage } = await import('../../report/page.js');
      const page = reportPage(await gatherReport(session, db, found), context.spell);
      await writeFile(file, page).catch((error: NodeJS.ErrnoException) => {
        if (!['ENOENT', 'EISDIR', 'ENOTDIR'].includes(error.code ?? '')) throw error;
        throw new UsageError(`--html: ${messageOf(error)}. Name a file in a directory that exists.`);
      });
      context.note(`Wrote ${file}.`);
    }
    const { statusText } = await import('../print/status.js');
    if (context.json) await context.printJson({ ...found, repair: found.repair.map(context.spell) });
    else await context.print(statusText(found, context));
    return found.complete ? EXIT.done : EXIT.incomplete;
  },
});
