import type { Warning } from '../core/events.js';

type Fields = ReadonlyMap<string, string>;

const MOST_FIELDS_NAMED = 8;
const LONGEST_VALUE = 60;

const spell = (count: number) => count.toLocaleString('en-US');

/** The names of the fields in which the rows do not all agree. */
export function differingFields(rows: readonly Fields[]): string[] {
  const names = new Set(rows.flatMap((row) => [...row.keys()]));
  return [...names].filter((name) => rows.some((row) => row.get(name) !== rows[0]?.get(name)));
}

/** Such as `id="1", side="buy"`, from canonical fields, which start with a mark. */
export function describeKey(key: readonly string[], row: Fields): string {
  const spellValue = (text?: string) => (text ? JSON.stringify(text.slice(1, 1 + LONGEST_VALUE)) : 'null');
  return key.map((name) => `${name}=${spellValue(row.get(name))}`).join(', ');
}

interface Place {
  readonly partition: string | null;
  readonly values: Readonly<Record<string, string>>;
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

/** Gathers the keys under which several rows are kept into one warning. */
export function createCollisionTally(key: readonly string[]) {
  const keysByField = new Map<string, number>();
  const partitions = new Set<string>();
  const partitionNames = new Set<string>();
  let keys = 0;
  let example: string | undefined;
  return {
    /** `places` are the partitions that the rows came from. */
    add(rows: readonly Fields[], places: readonly Place[] = []): void {
      keys++;
      for (const { partition } of places) if (partition !== null) partitions.add(partition);
      for (const name of differingFields(places.map(({ values }) => new Map(Object.entries(values)))))
        partitionNames.add(name);
      example ??= rows[0] && describeKey(key, rows[0]);
      for (const name of differingFields(rows)) keysByField.set(name, (keysByField.get(name) ?? 0) + 1);
    },
    warnings(): Warning[] {
      if (keys === 0) return [];
      const fields = [...keysByField].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name} (${spell(count)})`);
      const more = fields.length > MOST_FIELDS_NAMED ? ` and ${fields.length - MOST_FIELDS_NAMED} more` : '';
      const message =
        `${keys === 1 ? '1 key is' : `${spell(keys)} keys are`} shared by rows that differ, such as ${example}. ` +
        describePartitions(
          [...partitions],
          [...partitionNames].filter((name) => !key.includes(name)),
        ) +
        `All the rows are kept. They differ in ${fields.slice(0, MOST_FIELDS_NAMED).join(', ')}${more}. ` +
        'To tell them apart, add such a field to `key` and run `backfill rekey`.';
      return [{ code: 'key_collision', message }];
    },
  };
}

export const massWithdrawalWarning = (source: string, missing: number): Warning => ({
  code: 'mass_withdrawal',
  message:
    `${source} no longer serves ${spell(missing)} stored records, more than a fifth of those asked for again. ` +
    'They are kept. If they really are withdrawn, run the same command with --allow-withdrawals.',
});
