import type { DatasetConfig } from '../config/dataset.js';
import type { Row } from '../core/row.js';
import { hashText } from './identity.js';
import { parseJson } from './parse-json.js';
import { recordOf } from './row-maker.js';
import { fieldOf, isBlank, isFields } from './value.js';
import { canonicalJson } from './write-json.js';

function hasKey({ key, fields }: DatasetConfig, row: Row): boolean {
  const record = recordOf(row);
  return key.every(
    (name) => !isBlank(fieldOf(record, name)) || fields.some((each) => each.name === name && each.optional),
  );
}

function contentHashOf({ fields }: DatasetConfig, { raw }: Row): string {
  const record = parseJson(raw, Infinity);
  if (isFields(record)) for (const { name, volatile } of fields) if (volatile) delete record[name];
  return hashText(canonicalJson(record));
}

/**
 * A served row as evidence, with the rows that are stored in its place. `own` is what the config makes of the record as
 * it came, which may lack the key or the time. One without a key is known by the hash of its content.
 */
export function servedRow(dataset: DatasetConfig, own: Row, kept: readonly Row[]): Row {
  const isKeyed = hasKey(dataset, own);
  const identity = isKeyed ? own.keyHash : contentHashOf(dataset, own);
  const hashOfKept = (part: 'keyHash' | 'rowHash', start = '') =>
    hashText(start + kept.map((row) => row[part]).join(''));
  const isKept = kept.length > 0;
  return {
    ...own,
    // What is kept has no field that the user took out for changing with every request, so it is the steadier.
    keyHash: isKept ? hashOfKept('keyHash') : identity,
    rowHash: isKept ? hashOfKept('rowHash', identity) : hashText(identity + own.rowHash),
    at: kept.find(({ at }) => at !== null)?.at ?? own.at,
    kept,
  };
}
