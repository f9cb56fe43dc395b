import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeDescription } from '../../src/config/description.js';
import { documentOf, readConfigFile } from '../../src/config/load.js';
import { loadMembers } from '../../src/config/project.js';
import { project } from '../support/cli.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';

const SITE = 'http://127.0.0.1';
const named = (dataset, source = {}) => configOf(sourceAt(SITE, source), { dataset });
const childOf = (parent, name) =>
  named(name, {
    url_template: `${SITE}/{id}?from={from}&to={to}`,
    partitions: { id: { dataset: parent, field: 'id' } },
  });
const load = (written, env = {}) => loadMembers(documentOf(written), env, NOW);

test('parents come before their children, and the rest stay as listed', () => {
  const members = load({ datasets: [childOf('b', 'c'), named('z'), childOf('a', 'b'), named('a')] });
  expect(members.map(({ dataset }) => dataset.name)).toEqual(['a', 'b', 'c', 'z']);
});

test('defaults fill in what a dataset and its sources leave out', () => {
  const http = {
    timeout: '5s',
    delay: '9s',
    headers: { 'X-Team': 'all', Accept: 'a/b' },
    auth: { type: 'bearer', token: 't' },
  };
  const own = named('a', {
    http: { headers: { 'x-team': 'mine' }, auth: { type: 'basic', username: 'u', password: 'p' } },
  });
  const defaults = { timezone: 'Asia/Tokyo', lookback: '1d', http };
  const [a, b] = load({ defaults, datasets: [own, named('b', { http: { auth: null } })] }).map((each) => each.dataset);
  expect([a.timezone, a.lookback]).toEqual(['Asia/Tokyo', 30 * 86_400_000]);
  expect(a.sources[0].http).toMatchObject({ timeout: 5000, delay: 0, auth: { type: 'basic' } });
  expect(a.sources[0].http.headers).toEqual({ 'x-team': 'mine', Accept: 'a/b' });
  expect(b.sources[0].http.auth).toBeUndefined();
});

test("a dataset's file keeps its own folder, and a mistake is placed in the file that has it", () => {
  const { dir, write } = project();
  mkdirSync(join(dir, 'sets'));
  write('sets/a.json', named('a'));
  const loadWith = (timeout) => {
    write('all.yaml', `datasets: [sets/a.json]\ndefaults:\n  http:\n    timeout: ${timeout}\n`);
    return loadMembers(readConfigFile(join(dir, 'all.yaml')), {}, NOW);
  };
  expect(loadWith('5s')[0].dataset.sources[0].folder).toBe(join(dir, 'sets'));
  expect(() => loadWith('soon')).toThrow('all.yaml, line 4: defaults.http.timeout');
});

test.each([
  [{ datasets: [named('z'), childOf('b', 'a'), childOf('a', 'b')] }, 'a -> b -> a'],
  [{ datasets: [childOf('a', 'a')] }, 'a -> a'],
  [{ datasets: [named('symbols'), childOf('symbol', 'b')] }, 'Did you mean `symbols`'],
  [childOf('a', 'b'), 'List both in a project'],
  [{ datasets: [named('a'), named('a')] }, 'datasets[1].dataset: two datasets are called a'],
  [{ datasets: [] }, 'at least one dataset'],
  [{ datasets: [3] }, 'datasets[0]: expected a dataset'],
  [{ datasets: ['absent.yaml'] }, 'Check the path at config: datasets[0]'],
  [{ datasets: [named('a')], http: {} }, 'It goes under `defaults`'],
  [{ datasets: [named('a')], defaults: { timezon: 'UTC' } }, 'Did you mean `timezone`'],
])('a wrong project is refused (%#)', (written, message) => expect(() => load(written)).toThrow(message));

test('a variable may be unset for reading only where requests alone use it', () => {
  const url_template = '${BASE}/api?key=${KEY}&from={from}&to={to}';
  const [{ dataset, refusal }] = load(named('a', { url_template }));
  expect([dataset.isReadOnly, dataset.sources[0].kind]).toEqual([true, 'archive']);
  expect(refusal.message).toContain('BASE is not set');
  expect(() => load(named('a', { since: '${SINCE}' }))).toThrow('SINCE is not set');
  expect(() => load(named('a', { url_template: '${URL}' }))).toThrow('URL is not set');
});

test('the stored description of a config has none of its secrets', () => {
  const url_template = 'https://me:hunter2hunter2@host.test/${PART}/api?sig=hunter3&from={from}&to={to}';
  const source = { url_template, body: { pin: 'hunter4' }, http: { headers: { cookie: 'id=hunter5' } } };
  const text = writeDescription(datasetOf(named('a', source), { PART: 'hunter6' }));
  expect(text).toContain('https://host.test/${PART}/api');
  expect(text).not.toContain('hunter');
});
