import { hashOf } from '../../core/hash.js';
import { type CopyTable, RESERVED_IN_TABLE } from '../../store/transfer/copy-table.js';
import type { CopyResult } from '../results.js';
import { type CopyColumn, type CopySubject, copyColumns, markOf } from './copy-columns.js';
import { checkFits } from './decimals.js';
import { plainText } from './json-members.js';
import { surveyColumns } from './survey.js';
import { type Table, valuesUnder } from './table.js';

function textOf({ field, type, scale }: CopyColumn, json: string): string | null {
  if (json === 'null') return null;
  if (scale !== undefined) checkFits(field, json, scale);
  return type === 'json' ? json : plainText(json);
}

/**
 * Makes the target equal to the records, which come in order of `_record_id`. Each row is compared by a hash of its
 * values, so a change is found whatever caused it.
 */
export async function updateTable(
  target: CopyTable,
  records: Table,
  subject: CopySubject,
  known: readonly CopyColumn[],
): Promise<CopyResult> {
  const columns = copyColumns(await surveyColumns(records), known, RESERVED_IN_TABLE);
  const knownNames = known.map(({ name }) => name);
  const isEmptied = await target.shape(columns, knownNames, markOf(subject, columns));
  const valuesOf = valuesUnder(columns.map(({ field }) => field));
  const idPlace = columns.findIndex(({ field }) => field === '_record_id');
  let [after, written, removed] = ['-1', 0, 0];
  for await (const batch of records.batches()) {
    const rows = batch.map(valuesOf).map((jsons) => {
      const values = columns.map((column, index) => textOf(column, jsons[index] ?? 'null'));
      // Nulls at the end are left out, so that a new column changes only the rows that have a value in it.
      const hashed = values.slice(0, values.findLastIndex((value) => value !== null) + 1);
      return { id: values[idPlace] ?? '', values, hash: hashOf(JSON.stringify(hashed)).slice(0, 32) };
    });
    const ids = rows.map(({ id }) => id);
    const last = ids.at(-1) ?? after;
    const present = target.existing ? await target.hashes(after, last) : new Map<string, string>();
    if (present.size > ids.filter((id) => present.has(id)).length)
      removed += await target.removeOthers(after, last, ids);
    const changed = rows.filter(({ id, hash }) => isEmptied || present.get(id) !== hash);
    await target.upsert(columns, changed);
    written += changed.length;
    after = last;
  }
  removed += await target.removeOthers(after, null, []);
  return { place: target.place, unit: 'row', written, removed };
}
