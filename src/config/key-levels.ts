import * as z from 'zod';
import { configSchema } from './schema.js';

type Schema = z.core.JSONSchema.BaseSchema;

const asSchemas = (...values: unknown[]) =>
  values.flat().filter((value): value is Schema => typeof value === 'object' && value !== null);

function levelsIn(schema: Schema, level: readonly string[], key: string): string[] {
  const properties = Object.entries(schema.properties ?? {});
  const below = (value: unknown, ...steps: string[]) =>
    asSchemas(value).flatMap((inner) => levelsIn(inner, [...level, ...steps], key));
  return [
    ...(properties.some(([name]) => name === key) ? [level.join('.')] : []),
    ...properties.flatMap(([name, value]) => below(value, name)),
    ...below(schema.additionalProperties, 'NAME'),
    ...below(asSchemas(schema.items, schema.anyOf, schema.oneOf)),
  ];
}

function describe(level: string): string {
  if (level === '') return 'at the top of the config, with no indentation';
  if (level === 'sources')
    return 'under `sources`, in the entry of a source (`sources: [{ name: …, url_template: … }]`)';
  if (level === 'fields.NAME') return 'under `fields`, in the entry of a field';
  return level.startsWith('sources.') ? `under \`${level.slice(8)}\` in an entry of \`sources\`` : `under \`${level}\``;
}

/** Where in a config a key can stand, in words. Empty for a key that does not exist. */
export function whereKeyGoes(key: string): string {
  const schema = z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' });
  const depthOf = (level: string) => (level ? level.split('.').length : 0);
  const levels = [...new Set(levelsIn(schema, [], key))].sort((a, b) => depthOf(a) - depthOf(b));
  return levels.slice(0, 3).map(describe).join(', or ');
}
