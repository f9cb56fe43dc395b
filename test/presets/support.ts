import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { openDataset } from '../../src/index.js';
import { presetDraft } from '../../src/operations/init/presets.js';

export const DAY = 86_400_000;
export const NOW = '2026-06-15T12:00:00Z';

export const isoOf = (at) => new Date(at).toISOString();
export const dayOf = (at) => isoOf(at).slice(0, 10);

/** Made-up events, oldest first, at uneven times of day. Each day's first is at its very midnight. */
export function events(from, days, perDay) {
  const all = [];
  for (let day = 0; day < days; day++) {
    const count = perDay + ((day * 7) % 3);
    for (let index = 0; index < count; index++) {
      const seconds = index === count - 1 ? 86_399 : Math.floor((index * 86_400) / count) + ((index * day * 13) % 997);
      all.push({ n: all.length + 1, at: Date.parse(from) + day * DAY + seconds * 1000 });
    }
  }
  return all;
}

export const onDays = (all, from, to) => all.filter(({ at }) => from <= dayOf(at) && dayOf(at) <= to);
export const atTimes = (all, from, to) => all.filter(({ at }) => Date.parse(from) <= at && at <= Date.parse(to));

/** A preset as it is shipped, but for its host, its pace, and the sizes of limits that `smaller` replaces. */
export async function openPreset(name, site, database, { smaller = {}, env = {} } = {}) {
  let text = presetDraft(name).text.replace(/https:\/\/[\w.]+/g, site.url);
  for (const [real, small] of Object.entries(smaller)) {
    if (!text.includes(real)) throw new Error(`${name} has no "${real}"`);
    text = text.replaceAll(real, small);
  }
  const config = parse(text);
  for (const { http } of config.sources) Object.assign(http, { delay: 0, backoff: '1ms' });
  const dataset = await openDataset(config, { database, env: { BACKFILL_NOW: NOW, ...env } });
  onTestFinished(() => dataset.close());
  const stored = async () => {
    const records = [];
    for await (const record of dataset.records()) records.push(record);
    return records;
  };
  /** A run that must end complete. Gives the records that are stored after it. */
  const run = async (range = {}) => {
    const summary = await dataset.run(range);
    if (!summary.complete) throw new Error(`incomplete: ${JSON.stringify(summary)}`);
    return stored();
  };
  return { dataset, run, stored };
}
