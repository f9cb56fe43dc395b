import type { DatasetConfig, Field, SourceConfig } from './dataset.js';
import { ConfigProblem, type KeyPath } from './problem.js';
import { hasShortYear } from './values.js';

/** The longest column name that Postgres keeps whole. */
export const LONGEST_NAME_BYTES = 63;

/** Checks what the schema cannot: that the keys of a config agree with each other. Throws a `ConfigProblem`. */
export function checkDataset(dataset: DatasetConfig): void {
  checkFields(dataset);
  checkSources(dataset);
}

function typedField(dataset: DatasetConfig, name: string, place: KeyPath): Field {
  const field = dataset.fields.find((each) => each.name === name);
  if (field?.type) return field;
  throw new ConfigProblem(
    place,
    `\`${name}\` needs a type. Add it under \`fields\`, for example "${name}: ${place.includes('key') ? 'text' : 'date'}"`,
  );
}

function checkTimeField(dataset: DatasetConfig, name: string, place: KeyPath): void {
  const { type, optional } = typedField(dataset, name, place);
  if (optional && !place.includes('published'))
    throw new ConfigProblem(place, `\`${name}\` places records in time, so it cannot be \`optional\``);
  if (type !== 'date' && type !== 'timestamp')
    throw new ConfigProblem(place, `\`${name}\` is ${type}. Make it a date or a timestamp`);
}

function checkFields(dataset: DatasetConfig): void {
  for (const field of dataset.fields) {
    const refuse = (message: string) => {
      throw new ConfigProblem(['fields', field.name], message);
    };
    if (Buffer.byteLength(field.name) > LONGEST_NAME_BYTES)
      refuse(`Postgres cuts names at ${LONGEST_NAME_BYTES} bytes. Give it a shorter one with \`map\``);
    if (field.case && field.type !== 'text') refuse('`case` needs `type: text`');
    if (field.decimal && field.type !== 'number') refuse('`decimal` needs `type: number`');
    if (field.scale !== undefined && field.type !== 'number') refuse('`scale` needs `type: number`');
    if (field.format && field.type !== 'date' && field.type !== 'timestamp')
      refuse('`format` needs `type: date` or `type: timestamp`');
    const shortYear = field.format?.find(hasShortYear);
    if (shortYear && field.years_from === undefined) {
      refuse(
        `the format "${shortYear}" does not say which century a year is in. Add \`years_from\`, the earliest year that the source can mean: with \`years_from: 1950\`, 55 is 1955 and 49 is 2049`,
      );
    }
    if (!shortYear && field.years_from !== undefined) refuse('`years_from` needs a `format` with `yy`');
    if (field.optional && dataset.key.length === 1 && dataset.key[0] === field.name)
      refuse('the only key field cannot be `optional`');
  }
  for (const name of dataset.key) {
    if (typedField(dataset, name, ['key']).volatile)
      throw new ConfigProblem(['key'], `\`${name}\` is volatile, so it cannot identify a record`);
  }
  dataset.indexes?.forEach((names, index) => {
    for (const name of names) {
      const isPartition = dataset.sources.some(({ partitionNames }) => partitionNames.includes(name));
      if (!isPartition) typedField(dataset, name, ['indexes', index]);
    }
  });
  const flag = dataset.deleted?.field;
  if (flag && dataset.sources.every(({ map, keep_unmapped }) => map && !keep_unmapped && !Object.hasOwn(map, flag))) {
    throw new ConfigProblem(['deleted', 'field'], `no source's \`map\` has \`${flag}\`. Add it there`);
  }
  if (dataset.time) checkTimeField(dataset, dataset.time, ['time']);
  if (dataset.published) checkTimeField(dataset, dataset.published, ['published']);
}

function checkSources(dataset: DatasetConfig): void {
  dataset.sources.forEach((source, index) => {
    const place = ['sources', index];
    if (dataset.sources.findIndex(({ name }) => name === source.name) < index) {
      throw new ConfigProblem([...place, 'name'], `two sources are called "${source.name}". Rename one`);
    }
    if (source.time) checkTimeField(dataset, source.time, [...place, 'time']);
    else if (source.coversTime)
      throw new ConfigProblem(['time'], `is missing. Name the field that "${source.name}" filters or sorts on`);
    for (const name of [...dataset.key, ...(source.time ? [source.time] : [])]) {
      if (source.detail && Object.hasOwn(source.detail.map, name)) {
        throw new ConfigProblem([...place, 'detail', 'map', name], 'a key or time field must come from the listing');
      }
    }
    checkMap(dataset, source, place);
    const timeType = dataset.fields.find(({ name }) => name === source.time)?.type;
    if (source.hasWindows && timeType === 'date' && ['hour', 'minute', 'second'].includes(source.window.unit)) {
      throw new ConfigProblem(
        [...place, 'window', 'unit'],
        `windows of one ${source.window.unit} need \`${source.time}\` to be a timestamp`,
      );
    }
  });
}

/** Checks that `map` has the key, time and detail URL fields, since unmapped fields are dropped. */
function checkMap(dataset: DatasetConfig, source: SourceConfig, place: KeyPath): void {
  if (!source.map || source.keep_unmapped) return;
  const known = [...Object.keys(source.map), ...source.partitionNames];
  const lacking = [...dataset.key, source.time, source.detail?.url].find((name) => name && !known.includes(name));
  if (lacking) throw new ConfigProblem([...place, 'map'], `has no \`${lacking}\`. Add it beside ${known.join(', ')}`);
}
