import type { DatasetConfig, Field, SourceConfig } from '../config/dataset.js';
import type { Warning } from '../core/events.js';
import type { Entry } from './entry.js';
import type { Reading } from './field-value.js';
import {
  alternativeOf,
  describeAmbiguity,
  describeUnreadable,
  quoteValue,
  refutingTexts,
  tellingTexts,
} from './misfits.js';
import { pathText } from './path.js';
import type { Value } from './value.js';

const MOST_TEXTS = 1000;
const MOST_SPELLINGS = 20_000;
/** An answer with this many unreadable values and no readable one fails at once, without waiting for the whole load. */
const ENOUGH_UNREADABLE = 200;
/**
 * This many dates with day and month swapped fail an answer. Fewer may be typos, and are judged with the whole load.
 */
const ENOUGH_SWAPPED_DATES = 3;
const MOST_NAMES = 60;
const SAMPLED_RECORDS = 20;

interface FieldStats {
  readonly field: Field;
  present: number;
  readable: number;
  unreadable: number;
  readonly texts: Set<string>;
  /** Readable texts, among them the telling ones. Kept only for a field that may have the wrong decimal mark or order of day and month. */
  spellings: string[] | null;
}

const countsOf = (tally: FieldStats) => ({ ...tally, texts: [...tally.texts] });

/** V8 makes a longer substring a view of its page, which would then stay in memory. */
const copyOf = (text: string) => (text.length < 13 ? text : ` ${text}`.slice(1));

const looseName = (name: string) => name.toLowerCase().replace(/[\s_-]+/g, '');

/** How well the records of one answer fit the config. */
export class Audit {
  private records = 0;
  private readonly names = new Set<string>();
  private readonly tallies: readonly FieldStats[];

  constructor(
    private readonly dataset: DatasetConfig,
    private readonly source: SourceConfig,
  ) {
    this.tallies = dataset.fields.map((field) => ({
      field,
      present: 0,
      readable: 0,
      unreadable: 0,
      texts: new Set(),
      spellings: alternativeOf(field) && [],
    }));
  }

  /** `names` are those of the entry's own fields, where the caller has them. */
  noteRecord(entry: Entry, names?: readonly string[]): void {
    if (this.records++ < SAMPLED_RECORDS) for (const name of names ?? Object.keys(entry.fields())) this.names.add(name);
  }

  /** Counts one value of the field at `index` in the dataset's `fields`. */
  noteValue(index: number, reading: Reading, value: Value): void {
    const tally = this.tallies[index];
    if (!tally) return;
    tally.present++;
    if (typeof reading === 'string') {
      tally.readable++;
      if (typeof value === 'string' && tally.spellings?.push(copyOf(value)) === MOST_SPELLINGS)
        this.keepTellingSpellings(tally);
    } else if (reading) {
      tally.unreadable++;
      if (tally.texts.size < MOST_TEXTS) tally.texts.add(copyOf(reading.text));
    }
  }

  /**
   * Says why the config cannot read the records' keys, times or values. Null if it can. Where earlier records
   * `haveFitted`, the source has changed and the config is not at fault, so only keys and times must be readable.
   */
  misfit(haveFitted = false): string | null {
    if (this.records === 0) return null;
    const problems = this.tallies.flatMap((tally) => {
      const { name } = tally.field;
      const role = this.dataset.key.includes(name) ? 'key' : name === this.source.time ? 'time' : null;
      const ambiguity = this.ambiguityOf(tally);
      if (ambiguity) return [ambiguity];
      if (!role) {
        const isConclusive = tally.readable === 0 && tally.unreadable >= ENOUGH_UNREADABLE && tally.texts.size > 1;
        return isConclusive && !haveFitted ? [describeUnreadable(this.dataset, tally.field, countsOf(tally))] : [];
      }
      if (tally.present === 0 && tally.field.optional) return [];
      if (tally.present === 0) return [`no record has the ${role} field \`${name}\`${this.lookedAt(name)}`];
      return tally.unreadable > tally.readable
        ? [`the ${role} field ${describeUnreadable(this.dataset, tally.field, countsOf(tally))}`]
        : [];
    });
    if (problems.length === 0) return null;
    const names = [...this.names].slice(0, MOST_NAMES).map((name) => quoteValue(this.dataset, name));
    return `${problems.join('; ')}. The records have: ${names.join(', ')}`;
  }

  warnings(): Warning[] {
    return this.tallies.flatMap((tally) => {
      const warn = (code: string, text: string) => [{ code, message: `${this.source.name}: ${text}` }];
      if (tally.unreadable > 0)
        return warn('unreadable_value', describeUnreadable(this.dataset, tally.field, countsOf(tally)));
      const { name, type } = tally.field;
      if (!type || tally.field.optional || tally.present > 0) return [];
      const sought = this.pathsOf(name)[0] ?? name;
      const alike = [...this.names].find((other) => other !== sought && looseName(other) === looseName(sought));
      if (alike === undefined) return [];
      return warn(
        'missing_field',
        `no record has \`${sought}\`, but they have \`${quoteValue(this.dataset, alike)}\`. Use that name`,
      );
    });
  }

  private keepTellingSpellings(tally: FieldStats): void {
    const { field, spellings } = tally;
    const { ambiguous, confirming } = tellingTexts(
      this.dataset,
      field,
      alternativeOf(field) as Field,
      new Set(spellings),
    );
    tally.spellings = [ambiguous, confirming].filter((text) => text !== undefined);
  }

  private ambiguityOf({ field, texts, spellings }: FieldStats): string | null {
    const refuting = refutingTexts(this.dataset, field, [...texts]);
    if (field.type !== 'number' && refuting.length < ENOUGH_SWAPPED_DATES) return null;
    return describeAmbiguity(this.dataset, field, refuting, spellings ?? []);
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
}
