import { UsageError } from '../core/errors.js';
import { plainValue } from '../operations/export/read-records.js';
import { intervalOf } from '../operations/watch/schedule.js';
import { watchDataset } from '../operations/watch/watch.js';
import { parseJson } from '../records/parse-json.js';
import { runDataset } from '../sync/run.js';
import type { DatasetAccess } from './dataset-access.js';
import { plan } from './operations.js';
import { spellWarnings } from './spell.js';
import type { DatasetRecord, WatchOptions, WatchResult } from './types.js';

export async function watch(access: DatasetAccess, options: WatchOptions): Promise<WatchResult> {
  const { every, cycles = Infinity, notify, where, changes, message, write, onRecord, onUpdate, onFailure } = options;
  const schedule = { every: intervalOf(every), cycles, notify, where, changes, message };
  if (where?.trim() === '') throw new UsageError('--where is empty. Write an SQL condition, such as "price < 200".');
  if (message !== undefined && notify === undefined)
    throw new UsageError('--message is the text that is posted to a webhook. Name its URL with --notify.');
  // A record is announced only once, so without a receiver it would be lost.
  if (!onRecord && !write && notify === undefined)
    throw new UsageError('watch: give `onRecord`, `write` or `notify` to receive the records.');
  // An update that cannot be planned must leave no new database behind.
  if (access.isNew()) await plan(access, {});

  const { summary, error, waiting } = await watchDataset(schedule, {
    ...access,
    update: async (context) => spellWarnings(await runDataset(context, {}), access.target),
    async write(lines) {
      await write?.(lines);
      if (!onRecord) return;
      for (const line of String(lines).trimEnd().split('\n'))
        await onRecord(plainValue(parseJson(line, Infinity)) as DatasetRecord);
    },
    onUpdate: (update, elapsed) => onUpdate?.(update, elapsed),
    onFailure: (message) => onFailure?.(access.dataset.redact(message)),
  });
  if (error) throw error;
  return { complete: summary?.complete === true && waiting === 0, summary, waiting };
}
