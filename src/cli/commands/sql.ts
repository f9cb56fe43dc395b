import { defineCommand, EXIT } from '../command.js';
import { printResultJson, printResultTable } from '../print/query-result.js';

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
    const dataset = await context.dataset();
    await (context.json ? printResultJson : printResultTable)(dataset.sqlBatches(query), context);
    return EXIT.done;
  },
});
