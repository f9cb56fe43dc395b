import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';
import { OUTPUT_OPTIONS, stdoutFor } from '../output-options.js';
import { printResultJson, printResultTable } from '../print/query-result.js';

async function readQuery(query: string | undefined, file: string | undefined): Promise<string> {
  if (query && file !== undefined) throw new UsageError('A query and --file cannot be combined. Give one of them.');
  if (query && query !== '-') {
    if (/^\S+\.sql$/i.test(query)) throw new UsageError(`To run the query in a file, write --file ${query}.`);
    return query;
  }
  if (file === undefined && process.stdin.isTTY)
    throw new UsageError('Give a query, such as "select * from windows", a --file that holds one, or pipe one in.');
  const bytes = await (file === undefined || file === '-' ? buffer(process.stdin) : readFile(file)).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw new UsageError(`--file ${file ?? '-'} cannot be read (${code}). Name a file that holds the query.`);
    },
  );
  const read = legacyHookDecode(bytes, 'utf-8');
  if (/[\0\uFFFD]/.test(read)) throw new UsageError('The query is not UTF-8 text. Save it as UTF-8.');
  return read;
}

export const sql = defineCommand({
  usage: 'sql [query]',
  summary: 'Run one read-only query',
  positionals: { query: 'SQL over the views <dataset>, <dataset>_history and windows [default: from stdin]' },
  options: { file: { type: 'string', describe: 'A file that holds the query' }, ...OUTPUT_OPTIONS },
  examples: [
    ['backfill sql "select count(*) from insider_trades"', 'As a table'],
    ['backfill sql "select * from windows" --json', 'The ledger, as an array of objects'],
    ['backfill sql --file daily.sql --out daily.xlsx', 'For a spreadsheet'],
  ],
  resume: 'A query changes nothing. Run the same backfill command again.',
  async run({ query: given, file, out, format }, context) {
    const write = stdoutFor({ out, format }, context);
    const query = await readQuery(given, file);
    const dataset = await context.dataset();
    if (out === undefined && format === undefined) {
      await (context.json ? printResultJson : printResultTable)(dataset.sqlBatches(query), context);
    } else {
      const { records } = await dataset.export({ query, out, format, json: context.json, write });
      if (!write) context.note(`Wrote ${text.counted(records, 'row')} to ${out}.`);
    }
    return EXIT.done;
  },
});
