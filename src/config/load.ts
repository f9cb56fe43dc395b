import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Document, isNode, LineCounter, parseDocument, visit } from 'yaml';
import { messageOf, UsageError } from '../core/errors.js';
import { decodeUserText } from '../core/user-text.js';
import type { DatasetConfig } from './dataset.js';
import type { Environment } from './environment.js';
import { type ConfigProblem, formatKeyPath, type KeyPath } from './problem.js';
import { resolveConfig } from './resolve.js';
import { todosIn } from './todo.js';

export const DEFAULT_NAMES = ['backfill.yaml', 'backfill.yml', 'backfill.json'];
const LARGEST_FILE = 1 << 20;

/** Common mistakes on a line that does not parse, each with its fix. */
const SYNTAX_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, 'Remove the lines with ```'],
  [/^ *\t/, 'Indent with spaces'],
  [/\u00a0/, 'Replace the no-break space on this line with a plain one'],
  [/^\s*\/[/*]/, 'A comment starts with #'],
];

/** A config as it is written. */
export interface ConfigDocument {
  readonly written: unknown;
  /** Where its relative paths start. */
  readonly folder: string;
  /** The file, the line and the key, for a message. */
  describe(place: KeyPath): string;
}

export const findConfigFile = (directory: string): string | undefined =>
  DEFAULT_NAMES.map((name) => join(directory, name)).find(existsSync);

export const noConfig = (): UsageError =>
  new UsageError('There is no backfill.yaml here. Write one with `backfill init URL`, or name one with --config.');

export const documentOf = (written: unknown, locate = (_: KeyPath) => 'config', folder = '.'): ConfigDocument => ({
  written,
  folder,
  describe: (place) => [locate(place), formatKeyPath(place)].filter(Boolean).join(': '),
});

export function readConfigFile(
  file: string,
  fix = 'Check --config, or write one with `backfill init URL`',
): ConfigDocument {
  let text: string;
  try {
    if (statSync(file).size > LARGEST_FILE) throw new Error('it is over 1 MB, so it is hardly a config');
    text = decodeUserText(readFileSync(file));
  } catch (error) {
    throw new UsageError(`Cannot read the config ${file}: ${messageOf(error)}. ${fix}.`);
  }
  return parseConfig(text, file, dirname(file));
}

/** Parses YAML or JSON. `name` is what error messages call it. */
function parseConfig(text: string, name: string, folder: string): ConfigDocument {
  const lines = text.split(/\r\n?|\n/);
  const garbled = lines.findIndex((line) => line.split(/(?:^|\s)#/)[0]?.includes('\ufffd'));
  if (garbled >= 0) throw new UsageError(`${name}, line ${garbled + 1}: this is not UTF-8. Save the file as UTF-8.`);
  const lineCounter = new LineCounter();
  // Pretty errors are off because they quote the line, which may hold a credential.
  const document = parseDocument(lines.join('\n'), { lineCounter, merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const fix =
      SYNTAX_HINTS.find(([sign]) => sign.test(lines[line - 1] ?? ''))?.[1] ??
      'Check the indentation, and put quotes around a value that has {, [, # or ": "';
    throw new UsageError(`${name}, line ${line}: ${error.message}. ${fix}.`);
  }
  if (document.contents === null)
    throw new UsageError(`${name} is empty. Write it with \`backfill init URL --force\`.`);
  checkNumbers(document, (offset) => `${name}, line ${lineCounter.linePos(offset).line}`);
  let written: unknown;
  try {
    written = document.toJS();
  } catch (error) {
    throw new UsageError(`${name}: ${messageOf(error)}. Put quotes around a value that starts with *.`);
  }
  const locate = (place: KeyPath) => {
    const offset = offsetOf(document, place);
    return offset === undefined ? name : `${name}, line ${lineCounter.linePos(offset).line}`;
  };
  return documentOf(written, locate, folder);
}

/** Refuses a whole number that would be read as another, since a code such as 0700 would then ask for other records. */
function checkNumbers(document: Document, locate: (offset: number) => string): void {
  visit(document, {
    Scalar(_, { value, source = '', range }) {
      if (typeof value !== 'number' || !/^-?\d+$/.test(source) || String(value) === source) return;
      const fault = /^-?0/.test(source)
        ? 'lose its leading zeros. Put it in quotes to keep them, or leave them out'
        : 'be rounded. Put it in quotes';
      throw new UsageError(`${locate(range?.[0] ?? 0)}: a number here would ${fault}.`);
    },
  });
}

export function refusalOf({ describe }: ConfigDocument, problems: readonly ConfigProblem[]): UsageError {
  const lines = problems.map(({ place, message }) => `${describe(place)}: ${message}`);
  return new UsageError(lines.map((line) => (/[.?]$/.test(line) ? line : `${line}.`)).join('\n'));
}

export function loadDocument(document: ConfigDocument, env: Environment, now: number): DatasetConfig {
  const todos = todosIn(document.written);
  const result = todos.length > 0 ? todos : resolveConfig(document.written, env, now, document.folder);
  if (Array.isArray(result)) throw refusalOf(document, result);
  return result;
}

export const loadConfig = (written: unknown, env: Environment, now: number): DatasetConfig =>
  loadDocument(documentOf(written), env, now);

export const loadConfigFile = (file: string, env: Environment, now: number): DatasetConfig =>
  loadDocument(readConfigFile(file), env, now);

export const loadConfigText = (text: string, name: string, env: Environment, now: number, folder = '.') =>
  loadDocument(parseConfig(text, name, folder), env, now);

function offsetOf(document: Document, place: KeyPath): number | undefined {
  if (place.length === 0) return undefined;
  const node = document.getIn(place, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, place.slice(0, -1));
}
