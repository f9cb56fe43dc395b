import { z } from 'zod';
import { configSchema } from '../config/schema.js';

/** For editors. It describes a config as it is written, before variables are filled in. */
export const configJsonSchema = () => ({
  ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }),
  title: 'backfill config',
});
