import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../src/api/json-schema.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { shippedConfigs } from '../support/shipped-configs.js';

const accepts = new Ajv({ strict: false }).compile(configJsonSchema());
const withSource = (more) => configOf(sourceAt('http://127.0.0.1', more));

test.each(shippedConfigs())('the schema accepts $place', ({ text }) => {
  accepts(parse(text, { merge: true }));
  expect(accepts.errors).toBeNull();
});

test('the schema accepts short forms and variables', () => {
  const http = { retries: '${RETRIES:-3}', auth: { type: 'bearer', token: '${TOKEN}' } };
  accepts({ ...withSource({ format: 'csv', http }), key: 'id', $schema: 'config.schema.json' });
  expect(accepts.errors).toBeNull();
});

test('the schema checks a project and its datasets', () => {
  expect(accepts({ defaults: { http: { delay: '2s' } }, datasets: ['a.yaml', withSource({})] })).toBe(true);
  expect(accepts({ defaults: { htp: {} }, datasets: ['a.yaml'] })).toBe(false);
  expect(accepts({ datasets: [withSource({ format: 'xls' })] })).toBe(false);
});

test.each([
  ['an unknown key', { ...withSource({}), lookbak: '3d' }],
  ['no sources', configOf([])],
  ['no key', { ...withSource({}), key: undefined }],
  ['a bad name', { ...withSource({}), dataset: 'My Items' }],
  ['an unknown type', { ...withSource({}), fields: { id: 'integer', day: 'date' } }],
  ['an unknown format', withSource({ format: 'xls' })],
  ['an unknown key in a source', withSource({ window: { widest: '1d' } })],
  ['half a credential', withSource({ http: { auth: { type: 'basic', username: 'me' } } })],
])('the schema refuses %s, as the loader does', (_, config) => {
  expect(accepts(config)).toBe(false);
  expect(() => datasetOf(config)).toThrow();
});
