import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Entry } from '../records/entry.js';
import { isOutsidePath, KEY } from '../records/outside.js';
import { ITSELF, pathText, readPath } from '../records/path.js';
import { type Document, noAnswer, type Quote } from './decode/document.js';
import { troubleOn } from './decode/error-page.js';
import { isWebPage } from './decode/formats.js';
import { decodeJson } from './decode/json.js';
import { type Shape, shapedRecords } from './decode/shapes.js';

/** Tells a CSS selector from a dotted path: by its syntax, or by the name of an element that lists are made of. */
const SELECTOR = /^[.#[]|[\s>#:]|^(?:a|article|div|dl|figure|li|main|ol|p|section|span|table|tbody|td|tr|ul)(?![\w-])/;

/** The columns that the config reads. */
export const columnsOf = ({ fields }: DatasetConfig, { map, keep_unmapped }: SourceConfig): string[] => [
  ...Object.values(map ?? {}).flatMap((paths) => paths.map(pathText).filter((path) => !isOutsidePath(path))),
  ...(map && !keep_unmapped ? [] : fields.map(({ name }) => name)),
];

export const timeColumnsOf = ({ map, time }: SourceConfig): string[] =>
  time ? (map?.[time]?.map(pathText) ?? [time]) : [];

export function shapeOf({ fields, deleted }: DatasetConfig, source: SourceConfig, firstIndex = 0): Shape {
  const { shape: name = 'rows', map, keep_unmapped, partitions } = source;
  // What a transform makes is in no answer.
  const mayLack = (field: string) =>
    source.transform !== undefined ||
    field === deleted?.field ||
    Object.hasOwn(partitions[0]?.values ?? {}, field) ||
    fields.some((other) => other.name === field && other.optional);
  const mapped = Object.entries(map ?? {}).map(([field, paths]) => ({ field, paths: paths.map(pathText) }));
  const all = mapped.flatMap(({ paths }) => paths);
  return {
    name,
    firstIndex,
    outsidePaths: [...new Set([...all.filter(isOutsidePath), ...(name === 'keyed' ? [KEY] : [])])],
    readsItself: all.includes(ITSELF),
    columns: {
      fields: mapped.map(({ field, paths }) => ({
        paths: paths.filter((path) => !isOutsidePath(path)),
        isRequired: !mayLack(field) && !paths.some(isOutsidePath),
      })),
      takesAll: !map || keep_unmapped,
    },
  };
}

/** Undefined where the document has no list at `records`. Throws where it is an error page. */
export function recordsOf(
  dataset: DatasetConfig,
  source: SourceConfig,
  document: Document,
  quote: Quote,
  firstIndex = 0,
): Entry[] | undefined {
  const shape = shapeOf(dataset, source, firstIndex);
  const { records: path } = source;
  if (typeof path === 'object') {
    // The list is JSON inside other text, such as a page's script.
    const json = readPath(path, (text) => document.at(text));
    return typeof json === 'string'
      ? shapedRecords(decodeJson(json, { quote }, 'the text at `records`'), undefined, shape, quote)
      : undefined;
  }
  if (!isWebPage(document)) return shapedRecords(document, path, shape, quote);

  // Without `format`, a page may be the error page of a source that otherwise speaks JSON.
  const mayBeHtml = isWebPage(source) || source.render_mode === 'browser';
  const entries = mayBeHtml || source.map ? document.records(path) : undefined;
  if (entries?.length) return entries;
  const trouble = troubleOn(document, quote);
  if (trouble) throw trouble;
  if (mayBeHtml || (entries && SELECTOR.test(path ?? ''))) return entries;
  const text = quote(String(document.at('.') ?? ''));
  throw noAnswer(`the answer is an HTML page${text && ` ("${text}")`}. If that is as it should be, set \`format\``);
}
