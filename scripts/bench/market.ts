// A source with one price a weekday for each symbol, as the parts on partitions and on a long life ask for it.
import { DAY } from './filings.js';

/** The first load ends on this day, and updates begin on the next. */
export const LOADED_ON = '2026-01-06';
export const FIRST_PRICE = '2025-12-01';
export const LOOKBACK_DAYS = 14;
export const CONCURRENCY = 4;

export const dayAt = (instant: number) => new Date(instant).toISOString().slice(0, 10);
export const symbolsOf = (count: number) => Array.from({ length: count }, (_, number) => `S${number}`);

export function pricesOf(symbol: string, from: string, to: string) {
  const prices = [];
  for (let time = Date.parse(from); time <= Date.parse(to); time += DAY) {
    if (new Date(time).getUTCDay() % 6 === 0) continue;
    const close = 100 + ((time / DAY + 31 * Number(symbol.slice(1))) % 97);
    prices.push({
      symbol,
      day: dayAt(time),
      open: close - 0.5,
      high: close + 1.25,
      low: close - 2,
      close,
      volume: 1000 * close,
    });
  }
  return prices;
}

/** `url` is that of the filings, beside which the prices are served. */
export const marketConfig = (url: string, symbols: number) => ({
  dataset: 'prices',
  time: 'day',
  key: ['symbol', 'day'],
  lookback: `${LOOKBACK_DAYS}d`,
  fields: { symbol: 'text', day: 'date', close: 'number' },
  sources: [
    {
      name: 'exchange',
      url_template: `${new URL('/prices', url)}?symbol={symbol}&from={from}&to={to}`,
      records: 'data',
      partitions: { symbol: symbolsOf(symbols) },
      http: { delay: 0, concurrency: CONCURRENCY },
    },
  ],
});
