import type { Warning } from '../model/events.js';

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

/** Gathers the keys under which several rows are kept into one warning. */
export function createCollisionTally(key: readonly string[]) {
  const keysByField = new Map<string, number>();
  let keys = 0;
  let example: string | undefined;
  return {
    add(rows: readonly Fields[]): void {
      keys++;
      example ??= rows[0] && describeKey(key, rows[0]);
      for (const name of differingFields(rows)) keysByField.set(name, (keysByField.get(name) ?? 0) + 1);
    },
    warnings(): Warning[] {
      if (keys === 0) return [];
      const fields = [...keysByField].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name} (${spell(count)})`);
      const more = fields.length > MOST_FIELDS_NAMED ? ` and ${fields.length - MOST_FIELDS_NAMED} more` : '';
      const message =
        `${keys === 1 ? '1 key is' : `${spell(keys)} keys are`} shared by rows that differ, such as ${example}. ` +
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
