// What the compiler does not do: the config's JSON Schema, and a command that can be executed.
import { chmodSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../dist/api/json-schema.js';

const inDist = (path) => new URL(`../dist/${path}`, import.meta.url);

writeFileSync(inDist('config.schema.json'), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
chmodSync(inDist('cli/main.js'), 0o755);
