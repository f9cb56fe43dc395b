import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commands } from '../../src/cli/commands/index.js';
import { parseCall } from '../../src/cli/parse.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { smallArchive } from '../support/small-archive.js';

const parse = (line) => parseCall(line.split(' '), commands);
const names = commands.map(({ usage }) => usage.split(' ')[0]).filter((name) => name !== '$0');

test.each([
  ['gasp', /Unknown command "gasp"\. Did you mean `gaps`/],
  ['--list gaps', /Unknown option --list/],
  ['--allow-withdrawals gaps', /Put the command before its options: backfill gaps/],
  ['--form 2020', /Unknown option --form\. Did you mean `--from`/],
  ['gaps --refetch', /--refetch.*backfill gaps --help/],
  ['gaps extra', /Unexpected "extra"/],
  ['--from', /--from needs a value/],
  ['--from --to 2020', /--from needs a value/],
  ['--database=', /--database (is empty|needs a value)/],
  ['--from 2020 --from 2021', /--from is given more than once/],
  ['--dry-run=yes', /--dry-run takes no value/],
  ['--quiet --verbose', /contradict/],
  ['--from.x 1', /Unknown option/],
  ['export --format xls', /--format: "xls" is not one of csv, json, jsonl, parquet/],
  ['-x', /Unexpected/],
  ['dump', /backfill dump <file>/],
  ['drop --yes -- items', /Unexpected "items"/],
  ['postgres://me:hunter2@127.0.0.1/db', /"postgres:\/\/127/],
  ['status postgres://me:hunter,2@127.0.0.1/db', '"postgres://127.0.0.1/db"'],
  ['status postgres://127.0.0.1/db?password=hunter2', '"postgres://127.0.0.1/db"'],
  ['status -- postgres://me:hunter2@127.0.0.1/db', '"postgres://127.0.0.1/db"'],
])('`backfill %s` is refused with the cause', async (line, cause) => {
  await expect(parse(line)).rejects.toThrow(cause);
});

test.each(['--json status', '--config a.yaml --json --quiet status', '--dataset a status --json'])(
  'options that go with every command may come before it: `backfill %s`',
  async (line) => expect(await parse(line)).toMatchObject({ command: { usage: 'status' }, args: { json: true } }),
);

test('a year stays text, and an option repeated with one value counts once', async () => {
  expect((await parse('--from 2006 --from 2006 --json --json')).args).toMatchObject({ from: '2006', json: true });
});

test('help, the version and completion are in English, need no config and write nothing', async () => {
  const here = project();
  const { stdout: help } = await here.run('--help');
  for (const word of [...names, 'Commands:', 'Examples:', '--from', '--database']) expect(help).toContain(word);
  expect((await here.run('gaps --help')).stdout).toContain('--accept');
  expect((await here.run('--version')).stdout.trim()).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
  expect((await here.run('completion')).stdout).toContain('--get-yargs-completions');
  expect((await here.run('--get-yargs-completions backfill ga')).stdout).toMatch(/^gaps$/m);
  expect((await here.run('--get-yargs-completions backfill gaps --li')).stdout).toMatch(/^--list$/m);
  expect(await parse('--get-yargs-completions backfill --fr')).toMatch(/^--from$/m);
  expect((await here.run('--from 2020', 2)).stderr).toContain('backfill init');
  expect(here.files()).toEqual([]);
});

test('wrong calls, dry runs and looks at a new dataset send nothing and create no database', async () => {
  const archive = await smallArchive();
  const here = project(configOf(sourceAt(archive.url)));
  for (const [line, cause] of [
    ['', '--from'],
    ['--from 2020-02-30', '2020-02-30'],
    ['--from 2020 --source archiv', 'Did you mean `archive`'],
    ['gaps --list --accept why', '--accept'],
    ['drop', '--yes'],
    ['probe', '--from'],
    ['--from 2020 --database mysql://me:hunter2@127.0.0.1/db', 'postgres://'],
  ]) {
    const { stdout, stderr } = await here.run(line, 2);
    expect(stderr).toContain(cause);
    expect(stdout + stderr).not.toMatch(/hunter2|^\s+at /m);
  }
  expect((await here.run('--from 2020 --to 2020 --dry-run')).stdout).toContain('2020-01-01');
  expect((await here.run('status')).stdout).toContain('nothing fetched yet');
  expect((await here.run('gaps')).stderr).toContain('Nothing has been asked for yet');
  expect((await here.json('lag')).sources[0].samples).toBe(0);
  expect(await here.json('drop --yes')).toEqual({ dataset: 'items', dropped: false });
  expect(archive.requests).toEqual([]);
  expect(here.files()).toEqual(['backfill.json']);
});

test('docs/commands.md has every command and option', () => {
  const page = readFileSync('docs/commands.md', 'utf8');
  const options = commands.flatMap(({ options = {} }) => Object.keys(options).map((name) => `--${name}`));
  expect([...names.map((name) => `backfill ${name}`), ...options].filter((word) => !page.includes(word))).toEqual([]);
});
