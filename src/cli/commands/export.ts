import { text } from '../../index.js';
import { defineCommand, EXIT, PARTITION_OPTION, RANGE_OPTIONS } from '../command.js';
import { OUTPUT_OPTIONS, stdoutFor } from '../output-options.js';

export const exportCommand = defineCommand({
  usage: 'export',
  summary: 'Write the records to a file, or keep a copy up to date',
  options: {
    ...OUTPUT_OPTIONS,
    into: { type: 'string', describe: 'Keep a copy in a Postgres URL, or a folder of Parquet' },
    table: { type: 'string', describe: "The table for --into [default: the dataset's name]" },
    ...RANGE_OPTIONS,
    ...PARTITION_OPTION,
    history: { type: 'boolean', describe: 'Every version of every record' },
    'as-of': { type: 'string', describe: 'The records as they were at this instant' },
    'changes-since': { type: 'string', describe: 'What changed after this instant, in order' },
  },
  examples: [
    ['backfill export --out trades.parquet', 'All current records, typed'],
    ['backfill export --from 2019 --to 2020 > trades.csv', 'Two years'],
    ['backfill export --into lake/', 'Parquet by month. Only changed months are written again'],
    ['backfill export --changes-since 2026-01-15T09:30:00.000Z', 'For an incremental load'],
  ],
  resume: 'The export did not finish. Run the same backfill command again.',
  async run({ out, format, into, table, from, to, partition, history, ...args }, context) {
    const write = into === undefined ? stdoutFor({ out, format }, context) : undefined;
    const dataset = await context.dataset();
    const { json } = context;
    const selection = { from, to, partition, history, asOf: args['as-of'], changesSince: args['changes-since'] };
    const result = await dataset.export({ out, format, into, table, json, write, ...selection });
    const { copy, missing } = result;
    const records = text.counted(result.records, 'record');
    if (copy && json) await context.write(`${JSON.stringify(result)}\n`);
    else if (copy)
      context.note(
        `${records} in ${copy.place}: ${text.counted(copy.written, copy.unit)} written, ${copy.removed} removed.`,
      );
    else if (!write) context.note(`Wrote ${records} to ${out}.`);
    for (const sentence of missing) context.fail(sentence);
    return EXIT.done;
  },
});
