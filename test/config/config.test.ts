import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfigFile, loadConfigText } from '../../src/config/load.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';

const SITE = 'https://example.org';
const withSource = (source, dataset) => configOf(sourceAt(SITE, source), dataset);
const YAML = `dataset: items
time: day
key: [id]
fields:
  id: number
  day: date
  größe: { type: text, case: upper }
sources:
  - name: archive
    url_template: ${SITE}/api?from={from}&to={to}
`;

test('defaults are polite', () => {
  const [source] = loadConfigText(YAML, 'backfill.yaml', {}, NOW).sources;
  expect(source).toMatchObject({
    kind: 'archive',
    lookback: 'auto',
    window: { max: 180 * 86_400_000 },
    http: { delay: 1000, robots: 'obey' },
  });
});

test.each([
  ['a byte order mark and CRLF', Buffer.from(`\ufeff${YAML.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', Buffer.from(`\ufeff${YAML}`, 'utf16le')],
  ['other case and keys left empty', Buffer.from(`${YAML.replace('id: number', 'id: Number')}    http:\n`)],
])('a file with %s reads like a clean one', (_, bytes) => {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-config-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'backfill.yaml'), bytes);
  expect(JSON.stringify(loadConfigFile(join(directory, 'backfill.yaml'), {}, NOW))).toBe(
    JSON.stringify(loadConfigText(YAML, '', {}, NOW, directory)),
  );
});

test.each([
  [`\`\`\`yaml\n${YAML}`, /line 1: .*Remove the lines/],
  [YAML.replace('  id', '\tid'), /line 5: .*Indent with spaces/],
  [YAML.replace('dataset: ', 'dataset:\u00a0'), /line 1: .*no-break space/],
  [YAML.replace('ö', '\ufffd'), /line 7: this is not UTF-8/],
  [`${YAML}    partitions: { code: [600519, 000001] }\n`, /line 11: .*lose its leading zeros/],
  [`${YAML}    form: { channel: 1234567890123456789 }\n`, /line 11: .*be rounded/],
  ['# nothing yet\n', /is empty/],
])('slip %# is named', (text, message) =>
  expect(() => loadConfigText(text, 'backfill.yaml', {}, NOW)).toThrow(message),
);

test('a message names the file, the line and the nearest key', () => {
  expect(() => loadConfigText(`${YAML}    recrods: data\n`, 'backfill.yaml', {}, NOW)).toThrow(
    'backfill.yaml, line 11: sources[0].recrods: unknown key `recrods`. Did you mean `records`?',
  );
});

test.each([
  [withSource({}, { timezone: 'Asia/Mumbai' }), /timezone: "Asia\/Mumbai" is not a time zone/],
  [withSource({}, { dataset: 'x_history' }), /dataset: cannot be/],
  [withSource({}, { key: ['name'] }), /`name` needs a type/],
  [withSource({}, { time: 'id' }), /`id` is number/],
  [withSource({}, { fields: { id: 'integer' } }), /fields\.id: "integer" is not one of text, number/],
  [withSource({}, { fields: { id: { type: 'text', kase: 'upper' } } }), /Did you mean `case`/],
  [withSource({}, { fields: { ['x'.repeat(64)]: 'text' } }), /63 bytes/],
  [withSource({}, { lookback: 30 }), /lookback: "30" is not auto or a duration/],
  [withSource({ window: { format: 'YYYY-MM-DD' } }), /yyyy-MM-dd/],
  [withSource({ window: { format: 'yyyy-mm-dd' } }), /spells no month/],
  [withSource({ url_template: `${SITE}/{from:yyyy}.csv` }), /window\.unit/],
  [withSource({ url_template: `${SITE}/?a={form}` }), /Did you mean `from`/],
  [withSource({ url_template: 'file:///etc/{from}' }), /not an http/],
  [withSource({ partitions: { team: ['a'] } }), /has no \{team\}/],
  [withSource({ pagination: { type: 'offset' } }), /needs \{n\}/],
  [withSource({ map: { day: 'on' } }), /map: has no `id`/],
  [withSource({ encoding: 'klingon' }), /encoding: "klingon"/],
  [
    withSource({ http: { headers: { key: '${NOT_SET}' } } }),
    /http\.headers\.key: the environment variable NOT_SET is not set/,
  ],
  [{ ...withSource({}), sources: undefined }, /sources: is missing/],
  [[], /expected keys and values/],
])('mistake %# is refused with its place', (config, message) => expect(() => datasetOf(config)).toThrow(message));

test('values of the environment and credentials are taken out of any text, however they are encoded', () => {
  const http = {
    retries: '${TRIES:-5}',
    auth: { type: 'basic', username: 'me', password: 'open sesame' },
    headers: { key: '${KEY}' },
  };
  const { redact, sources } = datasetOf(withSource({ http }), { KEY: 'a/b c+d' });
  expect(sources[0].http.retries).toBe(5);
  expect(redact(`a/b c+d a%2Fb%20c%2Bd a%2fb+c%2bd ${btoa('me:open sesame')} open+sesame`)).toBe(
    '${KEY} ${KEY} ${KEY} [secret]= [secret]',
  );
  expect(() => datasetOf(withSource({ timezone: '${KEY}' }), { KEY: 'hunter2' })).toThrow(
    '"${KEY}" is not a time zone',
  );
});

test('only what a source is asked changes its fingerprint', () => {
  const fingerprint = (url_template, http, env) =>
    datasetOf(withSource({ url_template, http }), env).sources[0].fingerprint;
  const plain = fingerprint(`${SITE}/api?q=a&from={from}&to={to}`);
  expect(fingerprint('http://mirror.example.org:81/api?from={from}&to={to}&q=${Q}', { retries: 9 }, { Q: 'a' })).toBe(
    plain,
  );
  expect(fingerprint(`${SITE}/api?q=\${Q}&from={from}&to={to}`, {}, { Q: 'b' })).not.toBe(plain);
  expect(fingerprint(`${SITE}/v2?q=a&from={from}&to={to}`)).not.toBe(plain);
});
