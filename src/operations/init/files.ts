import { createReadStream, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { parse } from 'yaml';
import { DEFAULT_NAMES } from '../../config/load.js';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import { decodeUserText } from '../../core/user-text.js';

const LARGEST_COMMAND = 1 << 20;

/** The text of a copied command, from a file or a stream. */
export async function readCommand(from: string | Readable): Promise<string> {
  if (typeof from === 'string' && /^\s*curl\s/.test(from))
    throw new UsageError('--curl takes a file. Save the command in one, or pipe it into `backfill init --curl -`.');
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof from === 'string' ? createReadStream(from) : from) {
      size += chunk.length;
      if (size > LARGEST_COMMAND) throw new Error('it is over 1 MB, so it is hardly one command');
      chunks.push(chunk);
    }
  } catch (error) {
    // Hides any URL in the message, because the name given may be a pasted URL with a key in it.
    const reason = messageOf(error).replace(/(?<=:\/\/)[^']*/, '…');
    throw new UsageError(`--curl: cannot read the command: ${reason}. Give a file that holds it, or - for stdin.`);
  }
  return decodeUserText(Buffer.concat(chunks));
}

/** Where to write. Refuses to replace a config, or to hide one that commands would find by default. */
export function chooseFile(named: string | undefined, force: boolean): string {
  const file = named ?? 'backfill.yaml';
  const existing = (named ? [named] : DEFAULT_NAMES).find((name) => existsSync(name));
  if (existsSync(file) && statSync(file).isDirectory())
    throw new UsageError(`${file} is a directory. Name a file with --config.`);
  if (existing && !force)
    throw new UsageError(
      `${existing} is already there. Add --force to replace it, or name another file with --config.`,
    );
  return file;
}

/** A `.json` file gets JSON, which has no comments. */
export function writeConfig(file: string, yaml: string, force: boolean): void {
  const text = /\.json$/i.test(file) ? `${JSON.stringify(parse(yaml), null, 2)}\n` : yaml;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    throw new CannotRunError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
