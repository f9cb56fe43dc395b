import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { escapePath, glob } from 'tinyglobby';
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { hasPlaceholder } from '../config/placeholders.js';
import { messageOf, UsageError } from '../core/errors.js';
import { Failure, type FailureKind } from '../core/failure.js';
import type { Endpoint } from './endpoint.js';
import { tooLarge } from './http/body.js';
import { type DecodedPage, readPage } from './read-page.js';
import { lookupFor } from './request.js';
import type { Page, PageReader, PagingEnd, Source, WindowRequest } from './source.js';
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
): AsyncGenerator<Page, PagingEnd> {
  const { source } = endpoint;
  const files = await findFiles(endpoint, path, request);
  const isOneAnswer = files.length === 1 || hasPlaceholder(path, 'n');
  for (const file of files) {
    const { entries, total, cut, garbled } = await readOne(endpoint, file);
    if (garbled) {
      const message = `${source.name}: some characters of ${file} cannot be read, and are stored as \ufffd. Check \`encoding\``;
      reader.warn({ code: 'wrong_encoding', subject: source.name, message });
    }
    const isShort = !isOneAnswer && source.total_is === 'exact' && entries.length < (total ?? 0);
    yield {
      kind: 'page',
      url: file,
      rows: await reader.makeRows(entries),
      total: isOneAnswer ? total : null,
      cut: cut ?? (isShort ? `${file} has ${entries.length} of its ${total} rows` : null),
    };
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

async function readOne(endpoint: Endpoint, file: string): Promise<DecodedPage> {
  const { source, dataset } = endpoint;
  const location = resolve(source.folder, file);
  try {
    if ((await stat(location)).size > source.http.max_body) throw tooLarge(source.http.max_body);
    const answer = { url: pathToFileURL(location).href, status: 200, headers: {}, body: await readFile(location) };
    return await readPage(endpoint, answer, { isFirst: true, isPastTotal: false });
  } catch (error) {
    if (error instanceof Failure) throw fileFailure(dataset, `${file}: ${error.message}`, error.kind);
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const message = code === 'ENOENT' ? `there is no file ${file}` : `cannot read ${file}: ${messageOf(error)}`;
    throw fileFailure(dataset, message);
  }
}
