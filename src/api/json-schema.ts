import { z } from 'zod';
import { configSchema } from '../config/schema.js';

const VARIABLE = '\\$\\{\\w+';

/** A `${NAME}` may stand for any word or number. */
function allowVariables({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.pattern && !jsonSchema.pattern.endsWith(VARIABLE)) jsonSchema.pattern += `|${VARIABLE}`;
  if (!jsonSchema.enum) return;
  jsonSchema.anyOf = [{ enum: jsonSchema.enum }, { pattern: VARIABLE }];
  delete jsonSchema.enum;
}

/** For editors. It describes a config as it is written, before variables are filled in. */
export const configJsonSchema = () => ({
  ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7', override: allowVariables }),
  title: 'backfill config',
});
