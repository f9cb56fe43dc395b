import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT, RANGE_OPTIONS } from '../command.js';
import { harmlessData } from '../print/data.js';
import { isStdout } from '../stdout.js';

export const exportCommand = defineCommand({
  usage: 'export',
  summary: 'Write the records as CSV, JSON, JSON Lines or Parquet',
  options: {
    out: { type: 'string', describe: 'The file to write [default: stdout]' },
    format: {
      type: 'string',
      choices: ['csv', 'json', 'jsonl', 'parquet'],
      describe: 'Default: by the extension, else csv',
    },
    ...RANGE_OPTIONS,
    history: { type: 'boolean', describe: 'Every version of every record' },
    'as-of': { type: 'string', describe: 'The records as they were at this instant' },
    'changes-since': { type: 'string', describe: 'What changed after this instant, in order' },
  },
  examples: [
    ['backfill export --out trades.parquet', 'All current records, typed'],
    ['backfill export --from 2019 --to 2020 > trades.csv', 'Two years'],
    ['backfill export --changes-since 2026-01-15T09:30:00.000Z', 'For an incremental load'],
  ],
  resume: 'The export did not finish. Run the same backfill command again.',
  async run({ out, format, from, to, history, 'as-of': asOf, 'changes-since': changesSince }, context) {
    const write = out === undefined || out === '-' || isStdout(out) ? harmlessData(context) : undefined;
    if (write && format === 'parquet' && process.stdout.isTTY)
      throw new UsageError('Parquet is not for a terminal. Add --out FILE.');
    const dataset = await context.dataset();
    const { json } = context;
    const { records, missing } = await dataset.export({
      out,
      format,
      json,
      write,
      from,
      to,
      history,
      asOf,
      changesSince,
    });
    if (!write) context.note(`Wrote ${text.counted(records, 'record')} to ${out}.`);
    for (const sentence of missing) context.fail(sentence);
    return EXIT.done;
  },
});
