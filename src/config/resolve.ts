import { resolve } from 'node:path';
import { checkDataset } from './check-dataset.js';
import type { DatasetConfig } from './dataset.js';
import { secretsOf, shownAsVariables } from './dataset-secrets.js';
import { type Environment, expandVariables } from './environment.js';
import { ConfigProblem, issueMessage, problemsOf } from './problem.js';
import { resolveSource } from './resolve-source.js';
import { type Config, configSchema } from './schema.js';
import { createRedactor, redactParameters } from './secrets.js';

/** Checks a config and fills in its defaults, or gives all that is wrong with it. */
export function resolveConfig(
  written: unknown,
  env: Environment,
  now: number,
  folder = '.',
): DatasetConfig | ConfigProblem[] {
  let redact = redactParameters;
  const withoutSecrets = ({ place, message }: ConfigProblem) => new ConfigProblem(place, redact(message));
  try {
    const { expanded, used } = expandVariables(written, env);
    const redactVariables = createRedactor(shownAsVariables(used));
    redact = (text) => redactParameters(redactVariables(text));
    const { data: config, error } = configSchema.safeParse(expanded, { error: issueMessage, reportInput: true });
    if (!config) return problemsOf(error.issues).map(withoutSecrets);
    const secrets = secretsOf(config, used);
    redact = secrets.redact;
    const { $schema, dataset: name, fields, sources, ...rest } = config;
    const dataset: DatasetConfig = {
      ...rest,
      name,
      fields: Object.entries(fields).map(([name, options]) => ({ name, ...options })),
      sources: sources.map((source, index) =>
        resolveSource(source, index, {
          config,
          env,
          now,
          secrets,
          folder: resolve(folder),
          written: (expanded as Config).sources[index],
        }),
      ),
      ...secrets,
    };
    checkDataset(dataset);
    return dataset;
  } catch (error) {
    if (error instanceof ConfigProblem) return [withoutSecrets(error)];
    throw error;
  }
}
