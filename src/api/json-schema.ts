import { z } from 'zod';
import { projectSchema } from '../config/project-schema.js';
import { configSchema } from '../config/schema.js';

const VARIABLE = '\\$\\{\\w+';

/** A `${NAME}` may stand for any word or number. */
function allowVariables({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.pattern && !jsonSchema.pattern.endsWith(VARIABLE)) jsonSchema.pattern += `|${VARIABLE}`;
  if (!jsonSchema.enum) return;
  jsonSchema.anyOf = [{ enum: jsonSchema.enum }, { pattern: VARIABLE }];
  delete jsonSchema.enum;
}

const jsonSchemaOf = (schema: z.ZodType) =>
  z.toJSONSchema(schema, { io: 'input', target: 'draft-7', override: allowVariables });

/** For editors. It describes a config as it is written, before variables are filled in. */
export function configJsonSchema() {
  const { anyOf: [dataset, project] = [], ...common } = jsonSchemaOf(z.union([configSchema, projectSchema]));
  // With a condition in place of a choice, an editor reports only the mistakes of the form that is meant.
  const condition = { if: { type: 'object', required: ['datasets'] }, else: dataset };
  return { ...common, title: 'backfill config', ...condition, ...Object.fromEntries([['then', project]]) };
}
