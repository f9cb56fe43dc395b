import type { Entry } from '../records/entry.js';
import { HtmlEntry } from '../records/html-entry.js';
import { isOutsidePath, withOutside } from '../records/outside.js';
import { entryOfValue } from '../records/row-maker.js';
import { type Fields, isFields, type Value } from '../records/value.js';
import { stringifyJson } from '../records/write-json.js';
import { XmlEntry } from '../records/xml-entry.js';
import { wrongShape } from './code/faults.js';
import { transformRecords } from './code/transform.js';
import { parseForCode, valueOfCode } from './code/values.js';
import type { Source } from './source.js';

/** The record as plain JSON. An HTML element keeps its markup, so that the selectors of `map` still apply. */
function recordIn(entry: Entry): Value {
  if (entry instanceof XmlEntry) return entry.fields();
  if (entry instanceof HtmlEntry) return { ...entry.fields(), ...(entry.raw() as Fields) };
  return entry.raw();
}

/** `map` still finds the values from outside a record, even where `transform` gives a new one. */
function withOutsideOf(record: Value, output: Value): Value {
  const isLost = (name: string) => isOutsidePath(name) && !(isFields(output) && Object.hasOwn(output, name));
  const lost = Object.entries(isFields(record) ? record : {}).filter(([name]) => isLost(name));
  return withOutside(output, Object.fromEntries(lost));
}

/** The entries that the source's `transform` makes of each. */
export async function transformEntries(
  { dataset, config }: Pick<Source, 'dataset' | 'config'>,
  entries: readonly Entry[],
): Promise<Entry[][]> {
  const records = entries.map(recordIn);
  const copies = records.map((record) => parseForCode(stringifyJson(record)));
  const outputs = await transformRecords(config, copies, dataset.redact);
  const valueIn = (output: object) => {
    try {
      return valueOfCode(output);
    } catch (error) {
      const what = error instanceof TypeError ? error.message : 'a circular reference';
      throw wrongShape(config, 'transform', `a record with ${what} in it`, 'only what JSON can hold');
    }
  };
  return records.map((record, index) =>
    (outputs[index] ?? []).map((output) => entryOfValue(withOutsideOf(record, valueIn(output)))),
  );
}
