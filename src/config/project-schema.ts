import * as z from 'zod';
import { type Config, configSchema } from './schema.js';

const { $schema, dataset, sources, ...ofDataset } = configSchema.in.shape;
const { name, ...ofSource } = sources.element.shape;

export const isDatasetKey = (key: string): boolean => Object.hasOwn(ofDataset, key);

/** Any key of a dataset or of a source, but for their names. One that both have, such as `timezone`, is the dataset's. */
export const defaultsSchema = z.strictObject({ ...ofSource, ...ofDataset }).partial();

/** The datasets of a project may leave to `defaults` what a config of its own needs. */
const memberSchema = configSchema.in.partial({ key: true, fields: true });

/** For editors. The loader checks each dataset once it has its defaults. */
export const projectSchema = z.strictObject({
  $schema,
  defaults: defaultsSchema.optional().describe('Keys for every dataset and source that does not set them'),
  datasets: z
    .array(z.union([z.string().describe("The path of a dataset's config"), memberSchema]))
    .min(1, 'needs at least one dataset'),
});

/** The config of a project as a user writes it. */
export interface ProjectConfig {
  readonly $schema?: string;
  readonly defaults?: z.input<typeof defaultsSchema>;
  readonly datasets: readonly (string | (Partial<Config> & Pick<Config, 'dataset' | 'sources'>))[];
}
