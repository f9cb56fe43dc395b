// Replaces the compiled command with a bundle, since Node takes longer to find 600 modules than to run them.
// The library and the database's thread stay as the compiler wrote them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Every run needs these, and each is many files with no dependency. All others are loaded from node_modules. */
const BUNDLED = ['kysely', 'lossless-json', 'yaml', 'zod'];

const root = fileURLToPath(new URL('..', import.meta.url));
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

await build({
  absWorkingDir: root,
  entryPoints: { 'cli/main': 'src/cli/main.ts' },
  outdir: 'dist',
  // `packageFile` needs every output to lie one folder below dist.
  chunkNames: 'bundle/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !BUNDLED.includes(name)),
  // Its build for Node is CommonJS, whose `require` has no place in a module.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
});

const bundle = join(root, 'dist', 'bundle');

const licences = BUNDLED.map((name) => {
  const directory = join(root, 'node_modules', name);
  const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file.`);
  return `${name}\n\n${readFileSync(join(directory, file), 'utf8')}`;
});
writeFileSync(join(bundle, 'LICENSES.txt'), licences.join('\n\n'));
