import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { backfill } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import { packageFile } from '../../core/package-file.js';
import type { Draft } from './draft.js';

const DIRECTORY = packageFile('presets/');

export const presetNames = (): string[] =>
  readdirSync(DIRECTORY)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => file.slice(0, -'.yaml'.length))
    .sort();

/** A preset's opening comment names its variables as `# - NAME: what it holds`, and a first command after `# Try:`. */
export function presetDraft(given: string): Draft {
  const names = presetNames();
  const name = given.trim().toLowerCase().replaceAll('_', '-');
  if (!names.includes(name)) {
    const near = names.find((each) => each.includes(name) || name.includes(each));
    const hint = near ? ` Did you mean \`${near}\`?` : '';
    throw new UsageError(`--preset: there is none called "${given}".${hint} The presets are ${names.join(', ')}.`);
  }
  const text = readFileSync(new URL(`${name}.yaml`, DIRECTORY), 'utf8');
  const variables = [...text.matchAll(/^# - ([A-Z_]+): (.*)$/gm)].map(([, name = '', holds = '']) => ({ name, holds }));
  return {
    text,
    dataset: parse(text).dataset,
    found: { preset: /^# (.*)/.exec(text)?.[1] ?? name },
    unsure: [{ about: 'sources', text: 'This preset has not been run against the live service. Read its comments.' }],
    variables,
    requests: 0,
    problem: null,
    next: backfill(...(/^# Try: backfill (.*)$/m.exec(text)?.[1] ?? 'preview').split(' ')),
  };
}
