import type { DatasetConfig } from '../../config/dataset.js';
import { UsageError } from '../../core/errors.js';
import type { Database } from '../../store/db/database.js';
import { runOn, storedDataset } from '../../store/queries/stored-dataset.js';
import {
  markStalled,
  type Notification,
  positionOf,
  STDOUT,
  type Subscription,
  takeStep,
  type WatchStep,
} from '../../store/queries/watch.js';
import { meetingCondition, noRecordHas } from '../../store/queries/watch-condition.js';
import { changesAfter } from '../../store/queries/watch-news.js';
import type { DatasetContext } from '../../sync/context.js';
import { objectText } from '../export/json-members.js';
import type { WriteChunk } from '../export/output-file.js';
import { recordShape } from '../export/record-shape.js';
import { fillTemplate, type MessageTemplate } from './message.js';
import { newsAmong } from './news.js';

/** The largest body of a notification, under the 100 kB that common web frameworks take by default. A larger record goes alone. */
const BODY_BYTES = 90_000;

function notificationsOf({ name }: DatasetConfig, records: readonly string[]): Notification[] {
  const batches: string[][] = [];
  let room = 0;
  for (const record of records) {
    const bytes = Buffer.byteLength(record) + 1;
    if (bytes > room) {
      batches.push([]);
      room = BODY_BYTES;
    }
    batches.at(-1)?.push(record);
    room -= bytes;
  }
  return batches.map((batch) => ({ records: batch.length, body: `{"dataset":"${name}","records":[${batch}]}` }));
}

/** What a watch announces, to whom, and in which form. */
export interface Alert extends Subscription {
  readonly template: MessageTemplate | undefined;
}

const shapeOf = ({ dataset, changes }: Alert, fields: Parameters<typeof recordShape>[1], options = {}) =>
  recordShape(dataset, fields, changes ? 'changes' : 'current', options);

/** Refuses a wrong condition, and a template with a field that no record has. */
export async function checkAlert(database: Database, alert: Alert): Promise<void> {
  const { dataset, where, template } = alert;
  if (where !== undefined) await meetingCondition(database, dataset, where, []);
  const { leading, trailing } = shapeOf(alert, dataset.fields, { anyUnreadable: true, anyCopies: true });
  const known = [...leading, ...trailing].map(({ name }) => name);
  for (const field of template?.fields ?? []) {
    const names = [field, field.replace(/\..*/, '')];
    if (names.some((name) => known.includes(name)) || !(await noRecordHas(database, dataset, names))) continue;
    const fix = field.startsWith('_change') ? 'Add --changes.' : 'Correct the name, or declare it in `fields`.';
    throw new UsageError(`--message: no record has a field "${field}". ${fix}`);
  }
}

/** Null once no change is left. */
async function nextStep(database: Database, alert: Alert): Promise<WatchStep | null> {
  const { dataset, where, changes = false } = alert;
  const query = runOn(database.db);
  const from = await positionOf(database, alert);
  const stored = await storedDataset(query, dataset);
  if (!from || !stored) return null;
  const next = await changesAfter(query, stored.id, from, changes);
  const to = next.at(-1);
  if (!to) return null;
  const news = await newsAmong(query, dataset, stored.id, next);
  if (where === undefined || news.length === 0) return { from, to, chosen: news };
  try {
    return { from, to, chosen: await meetingCondition(database, dataset, where, news) };
  } catch (error) {
    if (error instanceof UsageError) await markStalled(database, alert);
    throw error;
  }
}

/** Writes each record that is news to the receiver as a JSON line. For a URL, it goes into the outbox too. */
export async function announceNew(database: Database, { signal }: DatasetContext, write: WriteChunk, alert: Alert) {
  const { dataset, receiver, template } = alert;
  for (let step = await nextStep(database, alert); step; step = await nextStep(database, alert)) {
    signal.throwIfAborted();
    await takeStep(database, alert, step, async (versions, fields) => {
      const records = versions.map(shapeOf(alert, fields).recordOf);
      const lines = records.map(objectText);
      await write(`${lines.join('\n')}\n`);
      if (receiver === STDOUT) return [];
      if (!template) return notificationsOf(dataset, lines);
      return records.map((record) => ({ records: 1, body: JSON.stringify({ text: fillTemplate(template, record) }) }));
    });
  }
}
