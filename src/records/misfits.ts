// Detects from a field's values that the config reads it wrongly, and writes the message for that.
import type { DatasetConfig, Field } from '../config/dataset.js';
import { createFieldReader } from './field-value.js';
import { excerpt } from './text.js';

const MOST_EXAMPLES = 3;
const FEWEST_UNREADABLE = 3;

export interface ValueCounts {
  readonly readable: number;
  readonly unreadable: number;
  /** Distinct texts that could not be read. There may be more. */
  readonly texts: readonly string[];
}

export const quoteValue = (dataset: DatasetConfig, text: string): string => excerpt(dataset.redact(text), 60);

/** Whether most of a field's values are unreadable. One or two are too few to tell, even if the field has no others. */
export const isMostlyUnreadable = ({ readable, unreadable }: ValueCounts, fewest = FEWEST_UNREADABLE): boolean =>
  unreadable >= fewest && unreadable > readable;

export function describeUnreadable(dataset: DatasetConfig, field: Field, counts: ValueCounts): string {
  const { readable, unreadable, texts } = counts;
  const shown = texts.slice(0, MOST_EXAMPLES).map((text) => `"${quoteValue(dataset, text)}"`);
  const option = { date: 'format', timestamp: 'format', number: 'decimal' }[field.type as string];
  const advice = `Check its ${option ? `\`${option}\` and ` : ''}\`type\`, or \`null_values\``;
  return `\`${field.name}\` is no ${field.type} in ${unreadable} of ${readable + unreadable} values, such as ${shown.join(', ')}. ${advice}`;
}

/**
 * Swaps day and month in a format. One that starts with the year is left alone, since nobody writes year, day, month.
 */
const swapDayAndMonth = (format: string): string =>
  format.replace(/(?<!y.*|[dM])(?:(dd?)([^a-zA-Z]*)(MM?)|(MM?)([^a-zA-Z]*)(dd?))(?![dM])/, '$3$2$1$6$5$4');

/** The field with the other decimal mark or the other order of day and month. Null if the config leaves no doubt. */
export function alternativeOf(field: Field): Field | null {
  if (field.type === 'number') return field.decimal ? null : Object.assign({}, field, { decimal: ',' as const });
  const format = field.format?.map(swapDayAndMonth);
  return format?.some((swapped) => !field.format?.includes(swapped)) ? { ...field, format } : null;
}

/** The unreadable texts that `alternativeOf(field)` can read. */
export function refutingTexts(dataset: DatasetConfig, field: Field, unreadable: readonly string[]): string[] {
  const alternative = unreadable.length > 0 && alternativeOf(field);
  if (!alternative) return [];
  const read = createFieldReader(dataset, alternative, 'UTC');
  return unreadable.filter((text) => typeof read(text) === 'string');
}

/**
 * Of the readable texts, the first that has another value under `alternative`, and the first that it cannot read. These
 * two say as much as all.
 */
export function tellingTexts(dataset: DatasetConfig, field: Field, alternative: Field, readable: Iterable<string>) {
  const read = createFieldReader(dataset, field, 'UTC');
  const readAlternative = createFieldReader(dataset, alternative, 'UTC');
  let ambiguous: string | undefined;
  let confirming: string | undefined;
  for (const text of readable) {
    if (field.type === 'number' && !/[.,]/.test(text)) continue;
    const other = readAlternative(text);
    if (typeof other !== 'string') confirming ??= text;
    else if (other !== read(text)) ambiguous ??= text;
    if (ambiguous !== undefined && confirming !== undefined) break;
  }
  return { ambiguous, confirming };
}

/** A message if some texts can be read only by `alternativeOf(field)`, and others would have another value under it. */
export function describeAmbiguity(
  dataset: DatasetConfig,
  field: Field,
  refuting: readonly string[],
  readable: Iterable<string>,
): string | null {
  const alternative = alternativeOf(field);
  if (!alternative || refuting[0] === undefined) return null;
  const read = createFieldReader(dataset, field, 'UTC');
  const readAlternative = createFieldReader(dataset, alternative, 'UTC');
  const { ambiguous, confirming } = tellingTexts(dataset, field, alternative, readable);
  const isConfirmed = confirming !== undefined;
  // A single misfit among dates that confirm the format is taken for a typo.
  if (ambiguous === undefined || (field.type !== 'number' && isConfirmed && refuting.length === 1)) return null;
  const doubt = `\`${field.name}\` has "${quoteValue(dataset, refuting[0])}", so "${quoteValue(dataset, ambiguous)}" may be ${readAlternative(ambiguous)} and not ${read(ambiguous)}`;
  if (field.type === 'number')
    return `${doubt}. Set \`decimal: ","\` on the field, or \`decimal: "."\` if its commas only group digits`;
  return `${doubt}. Set its \`format\` to ${alternative.format?.join(', ')}. If the source mixes both orders, list both, the usual one first`;
}
