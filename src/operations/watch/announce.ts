import type { DatasetConfig } from '../../config/dataset.js';
import type { Database } from '../../store/db/database.js';
import { announceNext, type Notification, STDOUT } from '../../store/queries/watch.js';
import type { DatasetContext } from '../../sync/context.js';
import { objectText } from '../export/json-members.js';
import type { WriteChunk } from '../export/output-file.js';
import { recordShape } from '../export/record-shape.js';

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

/** Writes each record that is new to the receiver as a JSON line. For a URL, it goes into the outbox too. */
export async function announceNew(
  database: Database,
  { dataset, signal }: DatasetContext,
  write: WriteChunk,
  receiver: string,
) {
  for (let announced = 1; announced > 0; ) {
    signal.throwIfAborted();
    announced = await announceNext(database, { dataset, receiver }, async (versions, fields) => {
      const records = versions.map(recordShape(dataset, fields, 'current').recordOf).map(objectText);
      await write(`${records.join('\n')}\n`);
      return receiver === STDOUT ? [] : notificationsOf(dataset, records);
    });
  }
}
