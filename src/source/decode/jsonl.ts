import { startsWithIndex, takesLast, valueAt } from '../../records/path.js';
import { isFields } from '../../records/value.js';
import type { BodyFormat, DecodeContext, Document } from './document.js';
import { readJson, recordsIn, treeOf } from './json.js';

/**
 * `records` applies to each line. Any other path is read from the first line that has it, or from the last such line
 * if it asks for a last item. `firstLine` is the number of the text's first line.
 */
export function decodeJsonLines(text: string, { quote }: DecodeContext, firstLine = 1): Document {
  const lines = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const json = line.trim();
    return json === '' ? [] : [{ value: readJson(json, `line ${index + firstLine}`, quote) }];
  });
  return {
    format: 'jsonl',
    text,
    at(path) {
      const values = lines.map(({ value }) => value);
      if (takesLast(path)) values.reverse();
      else if (startsWithIndex(path) && values.every(isFields)) return valueAt(values, path);
      for (const value of values) {
        const found = valueAt(value, path);
        if (found !== undefined) return found;
      }
      return undefined;
    },
    trees(path) {
      const values = lines.map(({ value }) => value);
      // Where each line is a record, its position is that of the line.
      return path === undefined && values.every(isFields)
        ? [treeOf(values)]
        : values.map((value) => treeOf(value, path));
    },
    records(path) {
      const lists = lines.map(({ value }) => recordsIn(value, path));
      return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
    },
  };
}

export const jsonl: BodyFormat = {
  label: /ndjson|jsonl|json-?lines|x-ldjson/,
  decode: decodeJsonLines,
  mayBeEmpty: true,
  isAlwaysUtf8: true,
};
