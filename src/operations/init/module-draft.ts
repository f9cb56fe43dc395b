import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TODO } from '../../config/todo.js';
import { backfill } from '../../core/command-line.js';
import type { Draft } from './draft.js';
import { datasetName, freeName } from './names.js';
import type { Pasted } from './pasted.js';
import { requestOf, templateOf } from './request.js';
import { hideSecrets } from './secrets.js';
import { writeYaml } from './write-yaml.js';

const STARTING_POINT = `import type { FetchFunction } from 'date-backfill';

// Gives the records of one window. backfill chooses the windows, and checks the answers against each other.
// The \`fetch\` that it is handed keeps to the config's pace, retries, headers and auth.
export const fetch: FetchFunction<{ url: string }> = async ({ from, to, options, fetch }) => {
  const url = new URL(options.url);
  url.searchParams.set('from', from);
  url.searchParams.set('to', to);
  const response = await fetch(url);
  if (!response.ok) throw new Error(\`HTTP \${response.status}\`);
  const body = (await response.json()) as object[] | { data: object[]; total?: number };
  // For pages, make this an async generator, and yield each.
  return Array.isArray(body) ? body : { records: body.data, total: body.total };
};
`;

/** A config and a module to start from. Nothing is asked of the source. */
export function moduleDraft(pasted: Pasted | null, configFile: string): Draft {
  const request = pasted && requestOf(pasted);
  const hidden = pasted && request && hideSecrets(pasted, request);
  const dataset = pasted && hidden ? datasetName(pasted.url, (text) => hidden.redact(text) !== text) : 'records';
  const pathOf = (name: string) => join(dirname(configFile), `${name}.ts`);
  const name = freeName('source', (each) => existsSync(pathOf(each)));
  const url = request && hidden ? templateOf(request, hidden.slots).url_template : `${TODO}the address of the source`;
  const source = { name: 'source', module: `./${name}.ts`, options: { url }, http: { delay: '1s', ...hidden?.http } };
  const config = { dataset, timezone: 'UTC', time: 'date', key: ['id'], fields: { id: 'text', date: 'date' } };
  const unsure = [
    { about: 'fields', text: '`id` and `date` are examples. Name the fields that your records have.' },
    { about: 'module', text: `Edit ${name}.ts so that it asks your source. A config with a module is a program.` },
  ];
  const variables = hidden?.variables ?? [];
  return {
    text: writeYaml({ ...config, sources: [source] }, unsure, variables, 'as a starting point'),
    module: { file: pathOf(name), text: STARTING_POINT },
    dataset,
    found: { module: pathOf(name) },
    unsure,
    variables,
    requests: 0,
    problem: null,
    next: backfill('preview'),
  };
}
