import { text, UsageError } from '../../index.js';
import { defineCommand, EXIT, PARTITION_OPTION, RANGE_OPTIONS, SOURCE_OPTION, wordsOf } from '../command.js';
import { plainSummary } from '../print/summary.js';
import { printSample, printVerification } from '../print/verification.js';

function wholeNumber(flag: string, given: string | undefined, least: number): number | undefined {
  if (given === undefined) return undefined;
  if (/^\d{1,15}$/.test(given) && Number(given) >= least) return Number(given);
  throw new UsageError(`--${flag} takes a whole number from ${least}, such as --${flag} 60.`);
}

export const verify = defineCommand({
  usage: 'verify [file]',
  summary: "Compare the records with your totals, or with the source's own",
  positionals: { file: 'A CSV file of totals, such as symbol,period,expected' },
  options: {
    repair: { type: 'boolean', describe: 'Fetch the spans that differ, and compare again' },
    sample: { type: 'string', describe: 'Ask again for this many random days, and compare their rows' },
    seed: { type: 'string', describe: 'Repeat the draw that printed this seed' },
    ...RANGE_OPTIONS,
    ...SOURCE_OPTION,
    ...PARTITION_OPTION,
  },
  examples: [
    ['backfill verify totals.csv', 'Against totals that you checked'],
    ['backfill verify --from 2019 --repair', "Against the source's count, month by month"],
    ['backfill verify --sample 60', 'Against 60 days, asked for again'],
  ],
  summarisesWarnings: true,
  async run({ file, repair, from, to, source, partition, ...draw }, context) {
    const [sample, seed] = [wholeNumber('sample', draw.sample, 1), wholeNumber('seed', draw.seed, 0)];
    if (seed !== undefined && sample === undefined)
      throw new UsageError('--seed repeats a draw, so it needs --sample.');
    if (file !== undefined && sample !== undefined)
      throw new UsageError('--sample does not go with a totals file. Keep one of them.');
    if (file !== undefined && (from ?? to ?? source ?? partition) !== undefined)
      throw new UsageError(
        '--from, --to, --source and --partition do not go with a totals file. Put the limits in its columns.',
      );
    const dataset = await context.dataset();
    const { name, timezone: zone } = dataset;
    const selection = { from, to, source, partition };
    const words = wordsOf(selection);
    if (sample !== undefined) {
      const result = await dataset.verify({ ...selection, sample, seed, repair });
      await printSample(result, { name, repair, words, lines: text.sampleLines(result, context.paint, zone) }, context);
      return result.ok ? EXIT.done : EXIT.incomplete;
    }
    if (file === undefined) {
      const result = await dataset.verify({ ...selection, repair });
      await printVerification(
        result,
        { name, repair, words, lines: text.sourceCheckLines(result, context.paint, zone) },
        context,
      );
      return result.ok ? EXIT.done : EXIT.incomplete;
    }
    const result = await dataset.verify(file, { repair });
    if (result.refetched) context.note(plainSummary(result.refetched, { zone, elapsed: context.elapsed() }, context));
    await printVerification(
      result,
      { name, repair, words: [file], lines: text.totalsCheckLines(result, zone) },
      context,
    );
    return result.ok && result.refetched?.complete !== false ? EXIT.done : EXIT.incomplete;
  },
});
