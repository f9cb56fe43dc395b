import { UsageError } from '../../core/errors.js';
import { defineCommand, EXIT, RANGE_OPTIONS } from '../command.js';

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
  async run({ from, to, history, 'as-of': asOf, 'changes-since': changesSince, ...args }, context) {
    if (context.json && (args.format === 'csv' || args.format === 'parquet')) {
      throw new UsageError(`--json and --format ${args.format} contradict each other. Keep one.`);
    }
    const workspace = await context.workspace();
    const { exportRecords } = await import('../../operations/export/export.js');
    const { formatOf } = await import('../../operations/export/format.js');
    const { guardOutput, isStdout } = await import('../output-guard.js');
    const out = args.out === undefined || args.out === '-' || isStdout(args.out) ? undefined : args.out;
    if (out !== undefined) await guardOutput({ path: out, place: `--out ${out}`, location: workspace.location });
    const format = formatOf(args, context.json ? 'jsonl' : 'csv');
    if (format === 'parquet' && out === undefined && process.stdout.isTTY) {
      throw new UsageError('Parquet is not for a terminal. Add --out FILE.');
    }
    const { harmlessData } = await import('../print/data.js');
    const { dataset, clock, emit, signal } = workspace;
    const { exportGaps } = await import('../../operations/report/export-gaps.js');
    // Read first, so that a gap which a run fills during the export is still named.
    const gaps = await exportGaps(await workspace.readingSession(), { from, to });
    const count = await exportRecords(
      workspace.isNew() ? null : await workspace.database(),
      dataset,
      { format, out, from, to, history, asOf, changesSince },
      { now: clock.now(), stdout: harmlessData(context), emit, signal },
    );
    const { counted } = await import('../../operations/report/wording.js');
    if (out !== undefined) context.note(`Wrote ${counted(count, 'record')} to ${out}.`);
    for (const gap of gaps) context.fail(context.spell(gap));
    return EXIT.done;
  },
});
