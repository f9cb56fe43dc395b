const http = { delay: 0, retries: 1, backoff: '10ms' };

/** The demo's config. It does not mention the archive's faults, so the run has to find them. */
export const archiveConfig = (url: string) => ({
  dataset: 'filings',
  time: 'day',
  published: 'published',
  key: ['id', 'symbol'],
  fields: { id: 'number', symbol: { type: 'text', case: 'upper' }, day: 'date', published: 'date', shares: 'number' },
  sources: [{ name: 'archive', url_template: `${url}/filings?from={from}&to={to}`, records: 'data', http }],
});

export function configWithBulletin(url: string) {
  const config = archiveConfig(url);
  const bulletin = {
    name: 'bulletin',
    url_template: `${url}/bulletin.csv?from={from}&to={to}`,
    format: 'csv',
    covers: '14d',
    map: { id: 'Filing No', symbol: 'Ticker', day: 'Trade Date', published: 'Released', shares: 'Quantity' },
    http,
  };
  return { ...config, sources: [...config.sources, bulletin] };
}
