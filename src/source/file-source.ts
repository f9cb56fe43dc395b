import { type FileHandle, open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { escapePath, glob } from 'tinyglobby';
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { hasPlaceholder } from '../config/placeholders.js';
import { messageOf, UsageError } from '../core/errors.js';
import { Failure, type FailureKind } from '../core/failure.js';
import type { Endpoint } from './endpoint.js';
import { fileChanged } from './large/byte-file.js';
import { answerIn } from './large/disk-answer.js';
import { allowsParts, partsOrWhole, readParts } from './large/read-parts.js';
import { sizeLimitsOf, tooLarge } from './large/size-limits.js';
import { type DecodedPage, ONLY_PAGE, readPage } from './read-page.js';
import { lookupFor } from './request.js';
import type { Page, PageReader, PagingEnd, Restart, Source, WindowRequest } from './source.js';
import { fillText, type Lookup } from './template.js';

/** A source whose answers are files on disk. Each file is one page. */
export const createFileSource = (endpoint: Endpoint, path: string): Source => ({
  dataset: endpoint.dataset,
  config: endpoint.source,
  fetch: (request, reader) => readFiles(endpoint, path, request, reader),
  count: async () => null,
  addDetails: async (_partition, rows) => ({ rows: [...rows], failures: [] }),
});

const fileFailure = ({ redact }: DatasetConfig, message: string, kind: FailureKind = 'failed') =>
  new Failure(kind, redact(message), { isIsolated: true });

async function* readFiles(
  endpoint: Endpoint,
  path: string,
  request: WindowRequest,
  reader: PageReader,
): AsyncGenerator<Page | Restart, PagingEnd> {
  const { source } = endpoint;
  const files = await findFiles(endpoint, path, request);
  const isOneAnswer = files.length === 1 || hasPlaceholder(path, 'n');
  let isInFile = false;

  async function* pagesOf(file: string): AsyncGenerator<Page> {
    let size = 0;
    isInFile = false;
    for await (const { entries, total, cut, garbled } of readOne(endpoint, request, file)) {
      if (garbled) {
        const message = `${source.name}: some characters of ${file} cannot be read, and are stored as \ufffd. Check \`encoding\``;
        reader.warn({ code: 'wrong_encoding', subject: source.name, message });
      }
      size += entries.length;
      const isShort = !isOneAnswer && source.total_is === 'exact' && size < (total ?? 0);
      yield {
        kind: 'page',
        url: file,
        rows: await reader.makeRows(entries),
        total: isOneAnswer ? total : null,
        cut: cut ?? (isShort ? `${file} has ${size} of its ${total} rows` : null),
        ...(isInFile && { continues: true }),
      };
      isInFile = true;
    }
  }

  for (const [index, file] of files.entries()) {
    try {
      yield* pagesOf(file);
    } catch (error) {
      if (!(error instanceof Failure && isInFile)) throw error;
      // No row of a broken file stands. A restart also drops the files before it, so those are read again.
      yield { kind: 'restart' };
      for (const earlier of files.slice(0, index)) yield* pagesOf(earlier);
      throw error;
    }
    if (request.hasEnough?.()) return { kind: 'chosen', reason: 'enough rows were read' };
  }
  return { kind: 'natural', reason: 'every file was read' };
}

/** The placeholders' values, which may not lead out of the folder that the path names. `{n}` stays as it is. */
function valuesFor(source: SourceConfig, request: WindowRequest): Lookup {
  const lookup = lookupFor(source, request, {});
  return (name, format) => {
    const value = name === 'n' ? undefined : lookup(name, format);
    if (value === undefined || !/^$|^[/\\]|^[a-z]:|(?:^|[/\\])\.\.?(?:[/\\]|$)/i.test(value)) return value;
    throw new UsageError(
      `Source "${source.name}": {${name}} is "${value}", which could lead out of the folder of \`path\`. Use a plain name.`,
    );
  };
}

/** The window's files, in the order of their names and numbers. Throws a `Failure` if one is missing. */
async function findFiles({ source, dataset }: Endpoint, path: string, request: WindowRequest): Promise<string[]> {
  const values = valuesFor(source, request);
  const name = fillText(path, values);
  if (!path.includes('*') && !hasPlaceholder(path, 'n')) return [name];
  const pattern = path
    .split(/(\*+|\{n\})/)
    .map((part, at) => (at % 2 ? part.replace('{n}', '+([0-9])') : escapePath(fillText(part, values))))
    .join('');
  const files = await glob(pattern, { cwd: source.folder, expandDirectories: false, caseSensitiveMatch: false });
  files.sort(new Intl.Collator('en', { numeric: true }).compare);
  if (files.length === 0) throw fileFailure(dataset, `no file matches ${name}`);
  const missing = hasPlaceholder(path, 'n') ? missingNumber(name, files) : undefined;
  if (missing === undefined) return files;
  throw fileFailure(dataset, `there is no file ${name.replace('{n}', String(missing))}`);
}

/** The first number that is left out of a run of pages from 0 or 1. */
function missingNumber(name: string, files: readonly string[]): number | undefined {
  const ending = name.slice(name.lastIndexOf('{n}') + '{n}'.length).replace(/[\\^$.+?()[\]{}|]/g, '\\$&');
  const number = new RegExp(`(\\d+)${ending.replace(/\*+/g, '.*')}$`, 'i');
  const numbers = [...new Set(files.map((file) => Number(number.exec(file)?.[1])))].sort((a, b) => a - b);
  const first = numbers[0] === 0 ? 0 : 1;
  const at = numbers.findIndex((each, index) => each !== first + index);
  return at < 0 ? undefined : first + at;
}

/** The file's page, or its parts if it is large. */
async function* readOne(endpoint: Endpoint, request: WindowRequest, file: string): AsyncGenerator<DecodedPage> {
  const { source, dataset } = endpoint;
  const limits = sizeLimitsOf(source);
  const location = resolve(source.folder, file);
  let handle: FileHandle | undefined;
  try {
    handle = await open(location);
    const before = await handle.stat();
    const inParts = allowsParts(endpoint, request);
    if (before.size > (inParts ? limits.streamed : limits.held))
      throw tooLarge(inParts ? limits.streamed : limits.held);
    const answer = await answerIn(handle, pathToFileURL(location).href, before.size, inParts ? limits.small : Infinity);
    const found = inParts ? await partsOrWhole(endpoint, answer, limits) : answer;
    if (!Array.isArray(found)) return yield await readPage(endpoint, found, ONLY_PAGE);
    yield* readParts(endpoint, answer, found, limits);
    const after = await handle.stat();
    if (after.size !== before.size || after.mtimeMs !== before.mtimeMs) throw fileChanged();
  } catch (error) {
    if (error instanceof Failure) throw fileFailure(dataset, `${file}: ${error.message}`, error.kind);
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const message = code === 'ENOENT' ? `there is no file ${file}` : `cannot read ${file}: ${messageOf(error)}`;
    throw fileFailure(dataset, message);
  } finally {
    await handle?.close();
  }
}
