import { type InitResult, init, text } from '../../index.js';
import { defineCommand, EXIT } from '../command.js';

function initText({ file, dataset, found, unsure, variables, requests, problem, next }: InitResult): string {
  const rows = [
    ...Object.entries(found),
    ...unsure.map((doubt) => ['unsure', `${doubt.about}: ${doubt.text}`]),
    ...variables.map(({ name, holds }) => ['set', `${name}: ${holds}`]),
  ];
  return [
    `Wrote ${file} for ${dataset}${requests > 0 ? `, after ${text.counted(requests, 'request')}` : ''}`,
    ...text.table(rows).map((line) => `  ${line}`),
    `${problem ? 'The config failed its check. Mend it, and run' : 'Next, run'} \`${next}\`.`,
  ].join('\n');
}

export const initCommand = defineCommand({
  usage: 'init [url]',
  summary: 'Write a config from a URL, a file, a curl command or a preset',
  positionals: { url: 'A request that gives some records, in quotes, or a file' },
  options: {
    curl: { type: 'string', describe: 'A file with a command from "Copy as cURL", or - for stdin' },
    preset: { type: 'string', describe: 'A known source, such as usgs-earthquakes' },
    module: { type: 'boolean', describe: 'Write a module to start from, for a source that needs code' },
    force: { type: 'boolean', describe: 'Replace the config that is there' },
  },
  examples: [
    ["backfill init 'https://example.org/api?from=2024-03-01&to=2024-03-31'", 'Work it out from the answers'],
    ['backfill init --curl request.txt', 'The same, with headers, cookies or a body'],
    ['backfill init saved/2024-03-01.csv', 'Read files on disk'],
    ['backfill init --module', 'Start from code'],
    ['backfill init --preset federal-register', 'Start from a preset'],
  ],
  resume: 'Nothing was written. Run the same backfill command to start again.',
  async run({ url, curl, preset, module, force }, context) {
    if (curl === '-' && process.stdin.isTTY) context.note('Paste the command, then press Enter and Ctrl-D.');
    const { target, signal, emit: onProgress } = context;
    const result = await init({ url, curl, preset, module, force, config: target.config, target, signal, onProgress });
    await context.printResult(result, () => initText(result));
    return result.problem ? EXIT.incomplete : EXIT.done;
  },
});
