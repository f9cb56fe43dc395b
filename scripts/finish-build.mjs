// What the compiler does not do: the config's JSON Schema, the help pages, and a command that can be executed.
import { chmodSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../dist/api/json-schema.js';
import { commands } from '../dist/cli/commands/index.js';
import { commandNames, HELP_WIDTH, parseCall } from '../dist/cli/parse.js';

const inDist = (path) => new URL(`../dist/${path}`, import.meta.url);
const writeJson = (path, value) => writeFileSync(inDist(path), `${JSON.stringify(value, null, 2)}\n`);

writeJson('config.schema.json', configJsonSchema());

const pages = {};
for (const words of [['--help'], ...commandNames(commands).map((name) => [name, '--help'])]) {
  pages[words.join(' ')] = await parseCall(words, commands);
}
writeJson('cli/help.json', { width: HELP_WIDTH, pages });

chmodSync(inDist('cli/main.js'), 0o755);
