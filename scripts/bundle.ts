// Replaces the compiled command with a bundle, since Node takes longer to find 600 modules than to run them.
// The library and the database's thread stay as the compiler wrote them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';

/** These stay in node_modules: they are optional, read files of their own, or are needed by few commands. */
const EXTERNAL = ['@electric-sql/pglite', 'impit', 'jiti', 'pg-boss', 'pg-native', 'playwright-core', 'tar'];

const root = fileURLToPath(new URL('..', import.meta.url));

/** Gives a static import of undici just its `Agent`. The whole also loads fetch, WebSocket, a cache and mocks. */
const onlyAgent: Plugin = {
  name: 'only-agent',
  setup(bundler) {
    bundler.onResolve({ filter: /^undici$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'agent', namespace: 'only-agent' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'only-agent' }, () => ({
      contents: "export { default as Agent } from 'undici/lib/dispatcher/agent.js';",
      resolveDir: root,
    }));
  },
};

const { metafile } = await build({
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
  external: EXTERNAL,
  // CommonJS packages call `require` for Node's own modules, and an ES module has none.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  alias: {
    'string-width': './src/api/text/width.ts',
    // This build is an ES module, so its unused parts are left out.
    yaml: './node_modules/yaml/browser/index.js',
  },
  plugins: [onlyAgent],
  // Less text is quicker to compile. Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
);

/** A package's licence file, or else its README, which is where the packages without one keep the text. */
function licenceOf(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(root, directory, 'package.json'), 'utf8'));
  const files = readdirSync(join(root, directory));
  const file = files.find((each) => /^licen[cs]e/i.test(each)) ?? files.find((each) => /^readme/i.test(each));
  if (!file) throw new Error(`${name} has no licence file.`);
  return `${name} ${version} (${license})\n\n${readFileSync(join(root, directory, file), 'utf8')}`;
}

writeFileSync(join(root, 'dist', 'bundle', 'LICENSES.txt'), [...packages].sort().map(licenceOf).join('\n\n'));
