import { UsageError } from '../../core/errors.js';
import { defineCommand, RANGE_OPTIONS, SOURCE_OPTION } from '../command.js';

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
    if (file !== undefined && (from ?? to ?? source) !== undefined) {
      throw new UsageError('--from, --to and --source do not go with a totals file. Put the limits in its columns.');
    }
    const workspace = await context.workspace();
    const { printSourceVerification, printTotalsVerification } = await import('../print/verification.js');
    const { verifyFile, verifySources } = await import('../../api/operations.js');
    const view = { dataset: workspace.dataset, repaired: repair ?? false };
    if (file === undefined) {
      const result = await verifySources(workspace, { from, to, source, repair });
      const flags = Object.entries({ from, to, source }).flatMap(([name, value]) =>
        value ? [`--${name}`, value] : [],
      );
      return printSourceVerification(result, { ...view, words: flags }, context);
    }
    const result = await verifyFile(workspace, file, { repair });
    return printTotalsVerification(result, { ...view, words: [file] }, context);
  },
});
