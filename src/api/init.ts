import { systemClock } from '../core/clock.js';
import { spellCommand } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import { readCurl } from '../operations/init/curl.js';
import { type Draft, draftFrom } from '../operations/init/draft.js';
import { chooseFile, readCommand, writeConfig } from '../operations/init/files.js';
import { pastedUrl } from '../operations/init/pasted.js';
import { presetDraft, presetNames } from '../operations/init/presets.js';
import type { InitResult } from '../operations/results.js';
import { checkOptions } from './check-options.js';
import type { InitOptions } from './types.js';

async function draftOfRequest(options: InitOptions): Promise<Draft> {
  const {
    url = '',
    curl,
    env = process.env,
    signal = new AbortController().signal,
    onProgress: emit = () => {},
  } = options;
  const pasted = curl ? readCurl(await readCommand(curl === '-' ? process.stdin : curl)) : pastedUrl(url);
  emit({ type: 'log', level: 'info', message: `Asking ${pasted.url.host} a few questions, at a polite pace.` });
  return draftFrom(pasted, { env, emit, signal, clock: systemClock(env.BACKFILL_NOW) });
}

export async function initConfig(options: InitOptions): Promise<InitResult> {
  checkOptions('init', options);
  const { url, curl, preset, config, force = false, target } = options;
  options.signal?.throwIfAborted();
  if ([url, curl, preset].filter((given) => given !== undefined).length !== 1)
    throw new UsageError(
      `Give one of a URL, --curl FILE and --preset NAME. The presets are ${presetNames().join(', ')}.`,
    );
  const file = chooseFile(config, force);
  const { text, next, ...draft } = preset ? presetDraft(preset) : await draftOfRequest(options);
  writeConfig(file, text, force);
  return { file, ...draft, next: spellCommand(next, target) };
}
