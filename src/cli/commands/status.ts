import { defineCommand, EXIT } from '../command.js';

export const status = defineCommand({
  usage: 'status',
  summary: 'Show coverage, gaps and what is known of each source',
  options: { html: { type: 'string', describe: 'Also write the report page to this file' } },
  examples: [['backfill status --html report.html', 'One page to attach or print']],
  async run({ html: file }, context) {
    const workspace = await context.workspace();
    const { gatherReport, gatherStatus } = await import('../../operations/report/gather.js');
    const { guardOutput, isStdout } = await import('../output-guard.js');
    const place = `--html ${file}`;
    if (file !== undefined && !isStdout(file)) await guardOutput({ path: file, place, location: workspace.location });
    const session = await workspace.readingSession();
    const db = workspace.isNew() ? null : (await workspace.database()).db;
    const found = await gatherStatus(session, db);
    const code = found.complete ? EXIT.done : EXIT.incomplete;
    if (file !== undefined) {
      const { nothingToReplaceWith, replacedBytes, writeWhole } = await import(
        '../../operations/export/output-file.js'
      );
      const { reportPage } = await import('../../operations/report/page.js');
      const page = reportPage(await gatherReport(session, db, found), context.spell);
      if (isStdout(file)) return context.write(page).then(() => code);
      const lacksDataset = found.runs.length === 0 && found.records === 0;
      if (lacksDataset && (await replacedBytes(file)) > 0) throw nothingToReplaceWith(file, found.dataset);
      await writeWhole(file, (write) => write(page), { signal: context.signal, place });
      context.note(`Wrote ${file}.`);
    }
    const { statusText } = await import('../print/status.js');
    if (context.json) await context.printJson({ ...found, repair: found.repair.map(context.spell) });
    else await context.print(statusText(found, context));
    return code;
  },
});
