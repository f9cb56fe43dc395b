import { checkDataset } from './check-dataset.js';
import type { Dataset } from './dataset.js';
import { type Environment, expandVariables } from './environment.js';
import { ConfigProblem, problemsOf, wordIssue } from './problem.js';
import { resolveSource } from './resolve-source.js';
import { configSchema, type ParsedConfig } from './schema.js';
import { createRedactor } from './secrets.js';

const SECRET_NAME = /authorization|cookie|token|secret|password|api.?key/i;

/** Checks a config and fills in its defaults, or gives all that is wrong with it. */
export function resolveConfig(written: unknown, env: Environment, now: number): Dataset | ConfigProblem[] {
  let redact = (text: string) => text;
  const withoutSecrets = ({ place, message }: ConfigProblem) => new ConfigProblem(place, redact(message));
  try {
    const { expanded, used } = expandVariables(written, env);
    const variables = [...used].map(([name, value]) => [value, `\${${name}}`] as const);
    redact = createRedactor(variables);
    const { data: config, error } = configSchema.safeParse(expanded, { error: wordIssue, reportInput: true });
    if (!config) return problemsOf(error.issues).map(withoutSecrets);
    redact = createRedactor([...variables, ...credentialsIn(config).map((value) => [value, '[secret]'] as const)]);
    const { $schema, dataset: name, fields, sources, ...rest } = config;
    const dataset: Dataset = {
      ...rest,
      name,
      fields: Object.entries(fields).map(([name, options]) => ({ name, ...options })),
      sources: sources.map((source, index) => resolveSource(source, index, { config, env, now, redact })),
      redact,
      holdsSecret: (text) => redact(text) !== text,
    };
    checkDataset(dataset);
    return dataset;
  } catch (error) {
    if (error instanceof ConfigProblem) return [withoutSecrets(error)];
    throw error;
  }
}

/** Those written into the file are no less secret than those from the environment. */
function credentialsIn(config: ParsedConfig): string[] {
  return config.sources.flatMap(({ url_template, http: { auth, headers, proxies = [] } }) => [
    ...Object.entries({ ...auth, ...headers }).flatMap(([name, value]) =>
      name !== 'token_url' && (name === 'value' || SECRET_NAME.test(name)) ? [String(value)] : [],
    ),
    ...(auth?.type === 'basic' ? [`${auth.username}:${auth.password}`] : []),
    ...(auth?.type === 'oauth2' ? [`${auth.client_id}:${auth.client_secret}`] : []),
    ...[url_template, ...proxies].flatMap((url) => /^\w+:\/\/[^/:@]*:([^/@]+)@/.exec(url)?.slice(1) ?? []),
  ]);
}
