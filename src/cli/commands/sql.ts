import { defineCommand, EXIT } from '../command.js';

export const sql = defineCommand({
  usage: 'sql <query>',
  summary: 'Run one read-only query',
  positionals: { query: 'SQL over the views <dataset>, <dataset>_history and windows' },
  examples: [
    ['backfill sql "select count(*) from insider_trades"', 'As a table'],
    ['backfill sql "select * from windows" --json', 'The ledger, as an array of objects'],
  ],
  resume: 'A query changes nothing. Run the same backfill command again.',
  async run({ query = '' }, context) {
    const workspace = await context.workspace();
    const { queryDatabase } = await import('../../operations/export/sql.js');
    const { printResultJson, printResultTable } = await import('../print/query-result.js');
    const batches = queryDatabase(await workspace.readingDatabase(), query, workspace.dataset.timezone);
    await (context.json ? printResultJson : printResultTable)(batches, context);
    return EXIT.done;
  },
});
