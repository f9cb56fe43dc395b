import { loadConfig } from '../../src/config/load.js';

export const NOW = Date.parse('2026-06-15T12:00:00Z');

/** A source that waits for nothing. */
export const sourceAt = (url, more = {}) => ({
  name: 'archive',
  url_template: `${url}/api?from={from}&to={to}`,
  records: 'data',
  ...more,
  http: { delay: 0, backoff: '1ms', retries: 1, ...more.http },
});

export const configOf = (sources, more = {}) => ({
  dataset: 'items',
  time: 'day',
  key: ['id'],
  lookback: '30d',
  ...more,
  fields: { id: 'number', day: 'date', amount: 'number', ...more.fields },
  sources: [sources].flat(),
});

export const datasetOf = (config, env = {}) => loadConfig(config, env, NOW);
