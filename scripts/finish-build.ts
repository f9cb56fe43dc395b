// What the compiler does not do: the config's JSON Schema, and a command that can be executed.
import { chmodSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../src/api/json-schema.js';
import { packageFile } from '../src/core/package-file.js';

writeFileSync(packageFile('dist/config.schema.json'), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
chmodSync(packageFile('dist/cli/main.js'), 0o755);
