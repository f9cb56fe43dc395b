import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** A folder of src may import from those on earlier lines. */
const LAYERS = [
  ['core'],
  ['config'],
  ['records', 'coverage'],
  ['source', 'history'],
  ['store'],
  ['sync'],
  ['operations'],
  ['api'],
  ['index.ts'],
  ['cli'],
];
const PURE = ['coverage/', 'history/', 'records/', 'source/paginate/'];

const depthOf = (area) => LAYERS.findIndex((layer) => layer.includes(area));
const areaOf = (path) => path.split('/')[0];

const files = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => {
    const path = name.replaceAll('\\', '/');
    const text = readFileSync(`src/${path}`, 'utf8');
    const imports = [...text.matchAll(/(?:^(?:import|export|\}) .*?from |import\()'([^']+)'/gm)].map(
      ([, target]) => target,
    );
    const own = imports
      .filter((target) => target.startsWith('.'))
      .map((target) => posix.join(posix.dirname(path), target).replace(/\.js$/, '.ts'));
    return { path, area: areaOf(path), text, imports, own };
  });

const offenders = (isWrong) => files.filter(isWrong).map(({ path }) => path);

test('every folder has a layer', () => expect(offenders(({ area }) => depthOf(area) < 0)).toEqual([]));

test('imports point one way', () => {
  const upward = files.flatMap(({ path, area, own }) =>
    own
      .filter((other) => areaOf(other) !== area && depthOf(areaOf(other)) >= depthOf(area))
      .map((other) => `${path} imports ${other}`),
  );
  expect(upward).toEqual([]);
});

test('no files import each other in a circle', () => {
  const importsOf = new Map(files.map(({ path, own }) => [path, own]));
  const [done, circles] = [new Set(), []];
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(' -> '));
    else if (!done.has(path)) for (const next of importsOf.get(path) ?? []) visit(next, [...trail, path]);
    done.add(path);
  };
  for (const { path } of files) visit(path, []);
  expect(circles).toEqual([]);
});

test('no two files export a type of one name', () => {
  const places = new Map();
  for (const { path, text } of files) {
    for (const [, name] of text.matchAll(/^export (?:type|interface|class) (\w+)/gm))
      places.set(name, [...(places.get(name) ?? []), path]);
  }
  expect(
    [...places].filter(([, paths]) => paths.length > 1).map(([name, paths]) => `${name}: ${paths.join(', ')}`),
  ).toEqual([]);
});

test('the deciding modules do no I/O', () => {
  const isIo = (target) => /^(node:(fs|net|https?|child_process|timers)|undici|pg|kysely)\b/.test(target);
  expect(
    offenders(({ path, imports }) => PURE.some((folder) => path.startsWith(folder)) && imports.some(isIo)),
  ).toEqual([]);
});

test('only the store builds SQL', () => {
  expect(
    offenders(({ area, imports }) => area !== 'store' && imports.some((target) => target.startsWith('kysely'))),
  ).toEqual([]);
});

test('only the command line prints or exits', () => {
  expect(
    offenders(({ area, text }) => area !== 'cli' && /\bconsole\.\w+\(|process\.(stdout|stderr|exit)/.test(text)),
  ).toEqual([]);
});
