// The words of the warnings that settling gives.

import type { DatasetConfig, Field } from '../config/dataset.js';
import { backfill, phrase } from '../core/command-line.js';
import type { Warning } from '../core/events.js';
import type { CanonicalFields, CollisionTally } from '../history/collisions.js';
import type { UnreadableValues } from '../history/unreadable.js';
import { describeUnreadable } from '../records/misfits.js';

const MOST_FIELDS_NAMED = 8;
const LONGEST_VALUE = 60;

const spell = (count: number) => count.toLocaleString('en-US');

/** Such as `id="1", side="buy"`, from canonical fields, which start with a mark. */
export function describeKey(key: readonly string[], row: CanonicalFields): string {
  const spellValue = (text?: string) => (text ? JSON.stringify(text.slice(1, 1 + LONGEST_VALUE)) : 'null');
  return key.map((name) => `${name}=${spellValue(row.get(name))}`).join(', ');
}

/** `names` are those of the partition values in which rows of one key differ. */
function describePartitions(labels: readonly string[], names: readonly string[]): string {
  if (labels.length === 0) return '';
  const more = labels.length > MOST_FIELDS_NAMED ? ` and ${labels.length - MOST_FIELDS_NAMED} more` : '';
  const where = `They are in the partition${labels.length > 1 ? 's' : ''} ${labels.slice(0, MOST_FIELDS_NAMED).join('; ')}${more}. `;
  return names.length > 0
    ? `${where}If each partition has keys of its own, \`key\` needs ${names.join(' and ')}. `
    : where;
}

export function collisionWarnings(key: readonly string[], tally: CollisionTally): Warning[] {
  const { keys, example, keysByField, partitions, parameters } = tally;
  if (!example) return [];
  const fields = [...keysByField].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name} (${spell(count)})`);
  const more = fields.length > MOST_FIELDS_NAMED ? ` and ${fields.length - MOST_FIELDS_NAMED} more` : '';
  const message =
    `${keys === 1 ? '1 key is' : `${spell(keys)} keys are`} shared by rows that differ, such as ${describeKey(key, example)}. ` +
    describePartitions(
      [...partitions],
      [...parameters].filter((name) => !key.includes(name)),
    ) +
    `All the rows are kept. They differ in ${fields.slice(0, MOST_FIELDS_NAMED).join(', ')}${more}.`;
  const remedy = phrase`To tell them apart, add such a field to \`key\` and run ${backfill('rekey')}.`;
  return [{ code: 'key_collision', message, remedy }];
}

export const describeUnreadableValues = (dataset: DatasetConfig, field: Field, { extent, counts }: UnreadableValues) =>
  `${extent === 'most_recent' ? 'in the records that came last, ' : ''}${describeUnreadable(dataset, field, counts)}`;
