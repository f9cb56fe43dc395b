// Which record of the first source a later source's record may be, under another key.
import { greatest } from 'd3-array';

/** A current record. */
export interface ShownRecord {
  readonly version: number;
  readonly recordId: number;
  readonly source: string;
  readonly at: number;
  /** The text of each field that has a value. It is canonical for typed fields. */
  readonly fields: ReadonlyMap<string, string>;
}

export interface Twin {
  readonly record: ShownRecord;
  /** The fields that both have, with other values. */
  readonly differsIn: readonly string[];
}

/** The candidate with most equal fields, the nearest in time first. More than half of the fields outside the key must be equal. */
export function likelyTwin(own: ShownRecord, candidates: readonly ShownRecord[], key: readonly string[]): Twin | null {
  const alike = candidates.flatMap((record) => {
    const shared = [...own.fields.keys()].filter((name) => record.fields.has(name));
    const differsIn = shared.filter((name) => own.fields.get(name) !== record.fields.get(name));
    const equal = shared.length - differsIn.length;
    return equal > differsIn.filter((name) => !key.includes(name)).length ? [{ record, differsIn, equal }] : [];
  });
  const distance = ({ record }: Twin) => Math.abs(record.at - own.at);
  return greatest(alike, (a, b) => a.equal - b.equal || distance(b) - distance(a)) ?? null;
}
