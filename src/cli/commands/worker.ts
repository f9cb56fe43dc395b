import { defineCommand } from '../command.js';

export const worker = defineCommand({
  usage: 'worker',
  summary: 'Fetch the windows that --distributed runs queue',
  examples: [
    ['backfill worker', 'On each machine, with one config and server'],
    ['backfill --from 2006 --distributed', 'On any one of them'],
  ],
  resume: 'Other workers take over its windows.',
  async run(_, context) {
    return (await context.project()).worker({ dataset: context.datasets });
  },
});
