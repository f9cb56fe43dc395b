import { UsageError } from '../../core/errors.js';
import type { Surroundings } from './asker.js';
import type { InitChoices } from './choices.js';
import { readCurl } from './curl.js';
import { type Draft, draftFrom } from './draft.js';
import { chooseFile, readCommand, writeConfig } from './files.js';
import { withFreeName } from './free-name.js';
import { moduleDraft } from './module-draft.js';
import { pastedUrl } from './pasted.js';
import { presetDraft, presetNames } from './presets.js';
import { savedFile } from './saved-file.js';

async function draftOf({ url, curl, preset, module }: InitChoices, file: string, surroundings: Surroundings) {
  if (preset !== undefined) return presetDraft(preset);
  const saved = url === undefined || module ? null : savedFile(url, file);
  if (saved) return draftFrom(saved.pasted, surroundings, { saved, configFile: file });
  if (url === undefined && curl === undefined) return moduleDraft(null, file);
  const pasted = curl ? readCurl(await readCommand(curl === '-' ? process.stdin : curl)) : pastedUrl(url ?? '');
  if (module) return moduleDraft(pasted, file);
  const message = `Asking ${pasted.url.host} a few questions, at a polite pace.`;
  surroundings.emit({ type: 'log', level: 'info', message });
  return draftFrom(pasted, surroundings);
}

/** Works out a config, and writes it and its module. */
export async function writeNewConfig(
  choices: InitChoices & { readonly database?: string | undefined },
  surroundings: Surroundings,
): Promise<Omit<Draft, 'text' | 'module'> & { file: string }> {
  const { url, curl, preset, force = false } = choices;
  const given = [url, curl, preset].filter((each) => each !== undefined).length;
  if (choices.module ? given > 1 || preset !== undefined : given !== 1)
    throw new UsageError(
      `Give one of a URL, a file, --curl FILE, --module and --preset NAME. The presets are ${presetNames().join(', ')}.`,
    );
  const file = chooseFile(choices.config, force);
  const database = choices.database?.trim() || surroundings.env.BACKFILL_DATABASE_URL?.trim();
  const { text, module, ...draft } = await withFreeName(await draftOf(choices, file, surroundings), file, database);
  writeConfig(file, text, force);
  if (module) writeConfig(module.file, module.text, false);
  return { file, ...draft };
}
