import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfigText } from '../../src/config/load.js';
import { NOW } from '../support/config.js';
import { docPages, documentedConfigs } from '../support/shipped-configs.js';

const valueFor = (name) => (/URL|PROXY|SITE/.test(name) ? 'http://127.0.0.1:8080' : 'made-up-value');

test('the docs have whole configs', () => expect(documentedConfigs().length).toBeGreaterThan(0));

test.each(documentedConfigs())('$place loads', ({ place, text }) => {
  const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, valueFor(name)]));
  expect(loadConfigText(text, place, env, NOW).sources.length).toBeGreaterThan(0);
});

test.each(docPages())('%s links only to files that exist', (page) => {
  const targets = [
    ...readFileSync(page, 'utf8')
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?!\w+:)([\w./-]+)(?:#[^)]*)?\)/g),
  ].map(([, path]) => path);
  expect(targets.filter((path) => !existsSync(join(dirname(page), path)))).toEqual([]);
});

test.each(['docs/architecture.md', 'CONTRIBUTING.md'])('%s names only code that exists', (page) => {
  const paths = [...readFileSync(page, 'utf8').matchAll(/`((?:src|test)\/[\w./-]+)`/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(0);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
