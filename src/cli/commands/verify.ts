import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';
import { plainSummary } from '../print/summary.js';
import { printVerification } from '../print/verification.js';

export const verify = defineCommand({
  usage: 'verify [file]',
  summary: "Compare the records with your totals, or with the source's own",
  positionals: { file: 'A CSV file of totals, such as symbol,period,expected' },
  options: {
    repair: { type: 'boolean', describe: 'Fetch the spans that differ, and compare again' },
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
  },
  examples: [
    ['backfill verify totals.csv', 'Against totals that you checked'],
    ['backfill verify --from 2019 --repair', "Against the source's count, month by month"],
  ],
  summarisesWarnings: true,
  async run({ file, repair, from, to, source }, context) {
    if (file !== undefined && (from ?? to ?? source) !== undefined)
      throw new UsageError('--from, --to and --source do not go with a totals file. Put the limits in its columns.');
    const dataset = await context.dataset();
    const { name, timezone: zone } = dataset;
    if (file === undefined) {
      const result = await dataset.verify({ from, to, source, repair });
      const words = Object.entries({ from, to, source }).flatMap(([flag, value]) =>
        value ? [`--${flag}`, value] : [],
      );
      await printVerification(
        result,
        { name, repair, words, lines: text.sourceCheckLines(result, context.paint) },
        context,
      );
      return result.ok ? EXIT.done : EXIT.incomplete;
    }
    const result = await dataset.verify(file, { repair });
    if (result.refetched) context.note(plainSummary(result.refetched, { zone, elapsed: performance.now() }, context));
    await printVerification(
      result,
      { name, repair, words: [file], lines: text.totalsCheckLines(result, zone) },
      context,
    );
    return result.ok && result.refetched?.complete !== false ? EXIT.done : EXIT.incomplete;
  },
});
