import type { Dataset, Field, Source } from '../config/dataset.js';
import type { Warning } from '../model/events.js';
import type { Entry } from './entry.js';
import type { Reading } from './field-value.js';
import { pathText } from './path.js';
import { excerpt } from './text.js';

const MOST_EXAMPLES = 3;
const MOST_NAMES = 60;
const SAMPLED_RECORDS = 20;

interface Tally {
  readonly field: Field;
  present: number;
  readable: number;
  unreadable: number;
  readonly examples: Set<string>;
}

const looseName = (name: string) => name.toLowerCase().replace(/[\s_-]+/g, '');

/** How well the records of one answer fit the config. */
export class Audit {
  private records = 0;
  private readonly names = new Set<string>();
  private readonly tallies: readonly Tally[];

  constructor(
    private readonly dataset: Dataset,
    private readonly source: Source,
  ) {
    this.tallies = dataset.fields.map((field) => ({
      field,
      present: 0,
      readable: 0,
      unreadable: 0,
      examples: new Set(),
    }));
  }

  noteRecord(entry: Entry): void {
    if (this.records++ < SAMPLED_RECORDS) for (const name of Object.keys(entry.fields())) this.names.add(name);
  }

  /** The record has the field at this place in the dataset's `fields`. */
  noteValue(index: number, reading: Reading): void {
    const tally = this.tallies[index];
    if (!tally) return;
    tally.present++;
    if (typeof reading === 'string') tally.readable++;
    else if (reading) {
      tally.unreadable++;
      if (tally.examples.size < MOST_EXAMPLES) tally.examples.add(reading.text);
    }
  }

  /** Why the records cannot be identified or placed in time. */
  misfit(): string | null {
    if (this.records === 0) return null;
    const problems = this.tallies.flatMap((tally) => {
      const { name } = tally.field;
      const role = this.dataset.key.includes(name) ? 'key' : name === this.source.time ? 'time' : null;
      if (!role) return [];
      if (tally.present === 0) return [`no record has the ${role} field \`${name}\`${this.lookedAt(name)}`];
      return tally.unreadable > tally.readable ? [`the ${role} field ${this.describeUnreadable(tally)}`] : [];
    });
    if (problems.length === 0) return null;
    const names = [...this.names].slice(0, MOST_NAMES).map((name) => this.quote(name));
    return `${problems.join('; ')}. The records have: ${names.join(', ')}`;
  }

  warnings(): Warning[] {
    return this.tallies.flatMap((tally) => {
      const warn = (code: string, text: string) => [{ code, message: `${this.source.name}: ${text}` }];
      if (tally.unreadable > 0) return warn('unreadable_value', this.describeUnreadable(tally));
      const { name, type } = tally.field;
      if (!type || tally.present > 0) return [];
      const sought = this.pathsOf(name)[0] ?? name;
      const alike = [...this.names].find((other) => other !== sought && looseName(other) === looseName(sought));
      if (alike === undefined) return [];
      return warn(
        'missing_field',
        `no record has \`${sought}\`, but they have \`${this.quote(alike)}\`. Use that name`,
      );
    });
  }

  private pathsOf(name: string): string[] {
    const { map = {} } = this.source;
    return Object.hasOwn(map, name) ? (map[name] ?? []).map(pathText) : [];
  }

  private lookedAt(name: string): string {
    const paths = this.pathsOf(name);
    if (paths.length > 0) return ` (mapped from ${paths.join(' or ')})`;
    return this.source.map && !this.source.keep_unmapped ? ' (it is not in `map`)' : '';
  }

  private describeUnreadable({ field, readable, unreadable, examples }: Tally): string {
    const shown = [...examples].map((text) => `"${this.quote(text)}"`).join(', ');
    const option = { date: 'format', timestamp: 'format', number: 'decimal' }[field.type as string] ?? 'type';
    const share = `${unreadable} of ${readable + unreadable} values`;
    return `\`${field.name}\` is no ${field.type} in ${share}, such as ${shown}. Check its \`${option}\`, or \`null_values\``;
  }

  private quote(text: string): string {
    return excerpt(this.dataset.redact(text), 60);
  }
}
