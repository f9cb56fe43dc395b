// Decides whether `export`, `dump` and `status --html` may write to the path that they were given.
import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { isMap, parseDocument } from 'yaml';
import { DEFAULT_NAMES } from '../config/load.js';
import { messageOf, UsageError } from '../core/errors.js';
import { identifyDump } from '../operations/dump/identify.js';
import { targetOf } from '../operations/export/output-file.js';
import { dataIn, holdsPostgresFiles } from '../store/db/embedded/directory.js';

/** No config is larger. */
const START_BYTES = 1 << 20;

export interface Output {
  readonly path: string;
  /** What messages call it, such as `--out items.csv`. */
  readonly place: string;
  /** The database in use. */
  readonly location: string;
  /** For a dump: its dataset. */
  readonly dumpOf?: string;
}

/** Also a config with mistakes in it. An exported record may have the same keys, but has `_record_id` too. */
function isConfig(start: Buffer): boolean {
  // Without its zero bytes, UTF-16 shows the keys as well.
  const text = start
    .toString('latin1')
    .replace(/^[\xbb\xbf\xef\xfe\xff]+|\0/g, '')
    .replace(/\r\n?/g, '\n');
  if (start.length > START_BYTES || !/\bdatasets?["']?\s*:/.test(text)) return false;
  const { contents } = parseDocument(text, { prettyErrors: false });
  if (!isMap(contents) || contents.has('_record_id')) return false;
  // A project's result has `datasets` too, beside `complete`.
  return contents.has('datasets') ? !contents.has('complete') : contents.has('dataset') && contents.has('sources');
}

async function isInDatabase(target: string, location: string): Promise<boolean> {
  // The lock files are beside the data directory, and start with its name.
  const data = dataIn(await realpath(location).catch(() => location));
  if (target === data || ['.', '/', '\\'].some((next) => target.startsWith(data + next))) return true;
  for (let path = target; path !== dirname(path); path = dirname(path)) {
    if (holdsPostgresFiles(dirname(path))) return true;
  }
  return false;
}

/** Why the path must not be written, or null. Files are told by their content, so a link or another name hides none. */
async function objectionTo({ path, location, dumpOf }: Output): Promise<string | null> {
  const existing = await stat(path).catch(() => null);
  const target = await targetOf(path).catch(() => null);
  // Writing says what is wrong with a path that leads nowhere.
  if (target === null) return null;
  if (await isInDatabase(target, location)) return "it is among a database's own files";
  if (existing && !existing.isFile()) return null;
  if (DEFAULT_NAMES.includes(basename(target).toLowerCase())) return 'that is the name of a config';
  if (!existing) return null;
  const start = Buffer.concat(await createReadStream(target, { end: START_BYTES }).toArray());
  if (/\.ya?ml$/i.test(target) || isConfig(start)) return 'it is a config, and no output replaces one';
  const dump = identifyDump(start);
  if (!dump || (dumpOf !== undefined && dump.dataset === dumpOf)) return null;
  return `it is a dump of ${dump.dataset ?? 'an unknown dataset'}, and only a dump of the same dataset replaces it`;
}

/** Refuses a path that is a config, a part of a database, or a dump that this output is not the successor of. */
export async function guardOutput(output: Output): Promise<void> {
  const objection = await objectionTo(output).catch(
    (error: unknown) => `it cannot be read to see what would be replaced (${messageOf(error)})`,
  );
  if (objection) throw new UsageError(`${output.place}: ${objection}. Name another file.`);
}
