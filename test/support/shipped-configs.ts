import { existsSync, readdirSync, readFileSync } from 'node:fs';

const filesIn = (directory, ending) =>
  (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => name.endsWith(ending))
    .map((name) => `${directory}/${name}`);

export const docPages = () => ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...filesIn('docs', '.md')];

/** The YAML blocks of the docs that start, comments aside, with `dataset:`. */
export const documentedConfigs = () =>
  docPages().flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/^```ya?ml\n((?:#.*\n)*dataset:[\s\S]*?)^```/gm)].map(
      ([, text], index) => ({
        place: `${page}, config ${index + 1}`,
        text,
      }),
    ),
  );

export const shippedConfigs = () => [
  ...documentedConfigs(),
  ...[...filesIn('examples', '.yaml'), ...filesIn('presets', '.yaml')].map((place) => ({
    place,
    text: readFileSync(place, 'utf8'),
  })),
];
