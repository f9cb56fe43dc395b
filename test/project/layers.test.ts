import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** A directory of src may import from those on earlier lines. */
const LAYERS = [
  ['model', 'demo'],
  ['config'],
  ['records', 'http', 'judge'],
  ['decode', 'plan', 'settle'],
  ['paginate', 'store'],
  ['collect', 'rekey'],
  ['run', 'export'],
  ['report', 'distributed', 'dump'],
  ['verify', 'watch', 'init'],
  ['api'],
  ['cli', 'index.ts'],
];
const PURE = ['judge', 'plan', 'paginate', 'records', 'settle'];

const depthOf = (area) => LAYERS.findIndex((layer) => layer.includes(area));

const files = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => {
    const path = name.replaceAll('\\', '/');
    const text = readFileSync(`src/${path}`, 'utf8');
    const imports = [...text.matchAll(/(?:^(?:import|export|\}) .*?from |import\()'([^']+)'/gm)].map(
      ([, target]) => target,
    );
    const areas = imports
      .filter((target) => target.startsWith('.'))
      .map((target) => posix.join(posix.dirname(path), target).split('/')[0]);
    return { path, area: path.split('/')[0], text, imports, areas };
  });

const offenders = (isWrong) => files.filter(isWrong).map(({ path }) => path);

test('every directory has a layer', () => expect(offenders(({ area }) => depthOf(area) < 0)).toEqual([]));

test('imports point one way', () => {
  const upward = files.flatMap(({ path, area, areas }) =>
    areas
      .filter((other) => other !== area && depthOf(other) >= depthOf(area))
      .map((other) => `${path} imports ${other}`),
  );
  expect(upward).toEqual([]);
});

test('the deciding modules do no I/O', () => {
  const isIo = (target) => /^(node:(fs|net|https?|child_process|timers)|undici|pg|kysely)\b/.test(target);
  expect(offenders(({ area, imports }) => PURE.includes(area) && imports.some(isIo))).toEqual([]);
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
