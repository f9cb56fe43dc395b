import { UsageError } from '../../core/errors.js';
import type { Draft } from '../../operations/init/draft.js';
import { defineCommand, EXIT } from '../command.js';
import type { Context } from '../context.js';

async function draftOfRequest(url: string | undefined, curl: string | undefined, context: Context): Promise<Draft> {
  const { pastedUrl } = await import('../../operations/init/pasted.js');
  const { readCurl } = await import('../../operations/init/curl.js');
  const { readCommand } = await import('../../operations/init/files.js');
  if (curl === '-' && process.stdin.isTTY) context.note('Paste the command, then press Enter and Ctrl-D.');
  const pasted = curl ? readCurl(await readCommand(curl === '-' ? process.stdin : curl)) : pastedUrl(url ?? '');
  const { draftFrom } = await import('../../operations/init/draft.js');
  const { systemClock } = await import('../../core/clock.js');
  const { env, emit, signal } = context;
  context.note(`Asking ${pasted.url.host} a few questions, at a polite pace.`);
  return draftFrom(pasted, { env, emit, signal, clock: systemClock(env.BACKFILL_NOW) });
}

async function draftText(file: string, draft: Draft, next: string): Promise<string> {
  const { table } = await import('../print/table.js');
  const { counted } = await import('../../operations/report/wording.js');
  const rows = [
    ...Object.entries(draft.found),
    ...draft.unsure.map(({ about, text }) => ['unsure', `${about}: ${text}`]),
    ...draft.variables.map(({ name, holds }) => ['set', `${name}: ${holds}`]),
  ];
  return [
    `Wrote ${file} for ${draft.dataset}${draft.requests > 0 ? `, after ${counted(draft.requests, 'request')}` : ''}`,
    ...table(rows).map((line) => `  ${line}`),
    `${draft.problem ? 'The config failed its check. Mend it, and run' : 'Next, run'} \`${next}\`.`,
  ].join('\n');
}

export const init = defineCommand({
  usage: 'init [url]',
  summary: 'Write a config from a URL, a curl command or a preset',
  positionals: { url: 'A request that gives some records, in quotes' },
  options: {
    curl: { type: 'string', describe: 'A file with a command from "Copy as cURL", or - for stdin' },
    preset: { type: 'string', describe: 'A known source, such as usgs-earthquakes' },
    force: { type: 'boolean', describe: 'Replace the config that is there' },
  },
  examples: [
    ["backfill init 'https://example.org/api?from=2024-03-01&to=2024-03-31'", 'Work it out from the answers'],
    ['backfill init --curl request.txt', 'The same, with headers, cookies or a body'],
    ['backfill init --preset federal-register', 'Start from a preset'],
  ],
  resume: 'Nothing was written. Run the same backfill command to start again.',
  async run({ url, curl, preset, force = false }, context) {
    const { presetDraft, presetNames } = await import('../../operations/init/presets.js');
    if ([url, curl, preset].filter((given) => given !== undefined).length !== 1) {
      throw new UsageError(
        `Give one of a URL, --curl FILE and --preset NAME. The presets are ${presetNames().join(', ')}.`,
      );
    }
    const { chooseFile, writeConfig } = await import('../../operations/init/files.js');
    const file = chooseFile(context.globals.config, force);
    const draft = preset ? presetDraft(preset) : await draftOfRequest(url, curl, context);
    writeConfig(file, draft.text, force);
    const { text, ...result } = draft;
    const next = context.spell(draft.next);
    await (context.json
      ? context.printJson({ file, ...result, next })
      : context.print(await draftText(file, draft, next)));
    return draft.problem ? EXIT.incomplete : EXIT.done;
  },
});
