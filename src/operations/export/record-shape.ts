import type { DatasetConfig } from '../../config/dataset.js';
import type { StoredField } from '../../store/queries/stored-dataset.js';
import { isPartitioned, type ShownVersion, type Versions } from '../../store/queries/versions.js';
import { itemsOf, type Members, perLayout, plainText } from './json-members.js';
import { createQuickSplitter } from './quick-splitter.js';
import type { Table, TableColumn } from './table.js';

interface Annotation extends TableColumn {
  readonly json: (version: ShownVersion) => string;
}

/** Records that follow each other mostly have the same source and instants, so the last result is kept. */
function keepingLast(convert: (text: string) => string): (text: string | null | undefined) => string {
  let [last, json]: [string | undefined, string] = [undefined, ''];
  return (text) => {
    if (text === null || text === undefined) return 'null';
    if (text !== last) [last, json] = [text, convert(text)];
    return json;
  };
}

type TextColumn = 'source' | 'change' | 'takenOverFrom' | 'firstSeen' | 'validFrom' | 'validTo';

function annotation(name: string, type: 'text' | 'timestamp', column: TextColumn): Annotation {
  const convert = keepingLast(type === 'text' ? JSON.stringify : instantJson);
  return { name, type, json: (version) => convert(version[column]) };
}

/** Converts a Postgres timestamp such as `2026-01-15 09:30:00.5+00` to JSON. These are whole milliseconds. */
const instantJson = (stamp: string): string =>
  `"${stamp.slice(0, 10)}T${stamp.slice(11, 19)}.${stamp.slice(20, -3).padEnd(3, '0')}Z"`;

const IDENTITY: Annotation[] = [
  { name: '_record_id', type: 'number', json: (version) => version.recordId },
  annotation('_source', 'text', 'source'),
  annotation('_first_seen', 'timestamp', 'firstSeen'),
];
const PARTITIONS: Annotation = { name: '_partitions', type: 'json', json: (version) => version.partitions ?? '[]' };
const UNREADABLE: Annotation = { name: '_unreadable', type: 'json', json: (version) => version.unreadable ?? 'null' };
const COPIES: Annotation = { name: '_copies', type: 'number', json: (version) => version.copies };
const TAKEOVER = annotation('_taken_over_from', 'text', 'takenOverFrom');
const BY_KIND: Record<Versions['kind'], Annotation[]> = {
  current: [],
  as_of: [],
  history: [annotation('_valid_from', 'timestamp', 'validFrom'), annotation('_valid_to', 'timestamp', 'validTo')],
  changes: [annotation('_changed_at', 'timestamp', 'validFrom'), annotation('_change', 'text', 'change')],
};

export interface RecordShape extends Pick<Table, 'leading' | 'trailing'> {
  recordOf(version: ShownVersion): Members;
  /** The record's fields and `trailing`, without the cost of their values. */
  namesOf(version: ShownVersion): readonly string[];
}

/**
 * `fields` must be those that the versions were stored under, which the config's are not until `rekey` has run.
 * With `anyUnreadable` every record has `_unreadable`, and without it only one that needs it. So with `anyCopies`
 * and `_copies`.
 */
export function recordShape(
  dataset: DatasetConfig,
  fields: readonly StoredField[],
  kind: Versions['kind'],
  { anyUnreadable = false, anyCopies = false, withTakeovers = false } = {},
): RecordShape {
  const trailing = [
    ...IDENTITY,
    ...(isPartitioned(dataset) ? [PARTITIONS] : []),
    ...BY_KIND[kind],
    ...(withTakeovers ? [TAKEOVER] : []),
    ...(anyUnreadable ? [UNREADABLE] : []),
    ...(anyCopies ? [COPIES] : []),
  ];
  // A field named like one of our columns gets a trailing `_`. So does `_source_`, or it would clash with a renamed
  // `_source`.
  const clashing = new RegExp(`^(?:${[...trailing, UNREADABLE, COPIES].map(({ name }) => name).join('|')})_*$`);
  const columnName = (name: string) => (name.startsWith('_') && clashing.test(name) ? `${name}_` : name);
  const scaleOf = (name: string, type: string) =>
    type === 'number' ? dataset.fields.find((field) => field.name === name)?.scale : undefined;
  const leading = fields.flatMap(({ name, type }, index) =>
    type
      ? [
          {
            name: columnName(name),
            type,
            scale: scaleOf(name, type),
            index,
            isText: !['number', 'boolean', 'json'].includes(type),
          },
        ]
      : [],
  );
  const typedNames = new Set(fields.filter(({ type }) => type).map(({ name }) => name));
  const split = createQuickSplitter();
  const layoutOf = perLayout((names) => {
    // A detail field comes later, and takes the place of the listing's.
    const untyped = new Map(names.flatMap((name, place) => (typedNames.has(name) ? [] : [[columnName(name), place]])));
    const all = [...leading.map(({ name }) => name), ...untyped.keys(), ...trailing.map(({ name }) => name)];
    return { names: all, places: [...untyped.values()] };
  });
  const servedOf = ({ content, detail }: ShownVersion) => split(detail ? [content, detail] : [content]);
  return {
    leading,
    trailing,
    namesOf: (version) => layoutOf(servedOf(version).names).names,
    recordOf(version) {
      const typed = itemsOf(version.typed);
      const served = servedOf(version);
      const { names, places } = layoutOf(served.names);
      const values: string[] = [];
      for (const { index, isText } of leading) {
        const json = typed[index] ?? 'null';
        values.push(isText ? json : plainText(json));
      }
      for (const place of places) values.push(served.values[place] ?? 'null');
      for (const { json } of trailing) values.push(json(version));
      let all = names;
      if (!anyUnreadable && version.unreadable !== null) {
        all = [...all, UNREADABLE.name];
        values.push(version.unreadable);
      }
      if (!anyCopies && version.copies !== '1') {
        all = [...all, COPIES.name];
        values.push(version.copies);
      }
      return { names: all, values };
    },
  };
}
