import type { Dataset } from '../config/dataset.js';
import type { StoredField } from '../store/queries/stored-dataset.js';
import { isPartitioned, type Version, type Versions } from '../store/queries/versions.js';
import { forEachMember, type Members } from './json-members.js';
import type { Column, Table } from './table.js';

interface Annotation extends Column {
  readonly json: (version: Version) => string;
}

const quoted = (text: string | null): string => JSON.stringify(text);

const IDENTITY: Annotation[] = [
  { name: '_record_id', type: 'number', json: (version) => version.recordId },
  { name: '_source', type: 'text', json: (version) => quoted(version.source) },
  { name: '_first_seen', type: 'timestamp', json: (version) => quoted(version.firstSeen) },
];
const PARTITIONS: Annotation = { name: '_partitions', type: 'json', json: (version) => version.partitions ?? '[]' };
const BY_KIND: Record<Versions['kind'], Annotation[]> = {
  current: [],
  as_of: [],
  history: [
    { name: '_valid_from', type: 'timestamp', json: (version) => quoted(version.validFrom) },
    { name: '_valid_to', type: 'timestamp', json: (version) => quoted(version.validTo) },
  ],
  changes: [
    { name: '_changed_at', type: 'timestamp', json: (version) => quoted(version.validFrom) },
    { name: '_change', type: 'text', json: (version) => quoted(version.change) },
  ],
};

export interface RecordShape extends Pick<Table, 'leading' | 'trailing'> {
  recordOf(version: Version): Members;
}

/** `fields` must be those that the versions were stored under, which the config's are not until `rekey` has run. */
export function recordShape(dataset: Dataset, fields: readonly StoredField[], kind: Versions['kind']): RecordShape {
  const trailing = [...IDENTITY, ...(isPartitioned(dataset) ? [PARTITIONS] : []), ...BY_KIND[kind]];
  // `_source_` moves on to `_source__`, so that it cannot meet a renamed `_source`.
  const clashing = new RegExp(`^(?:${trailing.map(({ name }) => name).join('|')})_*$`);
  const columnName = (name: string) => (name.startsWith('_') && clashing.test(name) ? `${name}_` : name);
  const leading = fields.flatMap(({ name, type }, index) =>
    type ? [{ name: columnName(name), type, index, isText: !['number', 'boolean', 'json'].includes(type) }] : [],
  );
  const typedNames = new Set(fields.filter(({ type }) => type).map(({ name }) => name));
  return {
    leading,
    trailing,
    recordOf(version) {
      const record: Members = new Map();
      const typed: (string | null)[] = JSON.parse(version.typed);
      for (const { name, index, isText } of leading) {
        const value = typed[index] ?? null;
        record.set(name, isText || value === null ? quoted(value) : value);
      }
      const addUntyped = (name: string, value: string) => {
        if (!typedNames.has(name)) record.set(columnName(name), value);
      };
      forEachMember(version.content, addUntyped);
      if (version.detail) forEachMember(version.detail, addUntyped);
      for (const { name, json } of trailing) record.set(name, json(version));
      return record;
    },
  };
}
