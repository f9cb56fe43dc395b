import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

test('the command line uses the rest of the package through index.ts alone', () => {
  const imported = readdirSync('src/cli', { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .flatMap((name) => {
      const path = `src/cli/${name.replaceAll('\\', '/')}`;
      const targets = readFileSync(path, 'utf8').matchAll(/(?:from|import)\s*\(?\s*'(\.[^']*)'/g);
      return [...targets].map(([, target]) => posix.join(posix.dirname(path), target));
    });
  expect([...new Set(imported.filter((path) => !path.startsWith('src/cli/')))]).toEqual(['src/index.js']);
});
