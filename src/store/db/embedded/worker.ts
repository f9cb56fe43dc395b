// PGlite computes on the thread that calls it. Here it keeps no timer, socket or Ctrl-C waiting.
import { parentPort } from 'node:worker_threads';
import type { PGlite } from '@electric-sql/pglite';
import { createPglite, openPglite } from './pglite.js';

export type ThreadRequest =
  | { readonly type: 'open'; readonly directory: string; readonly create: boolean }
  /** Messages of the Postgres protocol. */
  | { readonly type: 'wire'; readonly bytes: Uint8Array }
  | { readonly type: 'copy'; readonly target: string; readonly bytes: Uint8Array }
  | { readonly type: 'close' };

export interface Reply {
  readonly bytes?: Uint8Array | undefined;
  /** `code` is there when Postgres refused a statement. */
  readonly error?: { readonly message: string; readonly code: string | undefined };
}

/** PGlite takes no checkpoint until it closes, so a long load would keep all of its write-ahead log. */
const BYTES_BETWEEN_CHECKPOINTS = 128 * 2 ** 20;
/** In PGlite's own file system, which is memory. Its `/dev/blob` hands over one byte at a time. */
const COPY_FILE = '/tmp/copy';

let pglite: PGlite;
let copiedBytes = 0;

/** Not `execProtocolRaw`, which also parses every row of the reply, and keeps it in memory. */
async function exchange(bytes: Uint8Array): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  // PGlite goes on using the memory that it hands over.
  await pglite.execProtocolRawStream(bytes, { onRawData: (chunk) => void chunks.push(chunk.slice()) });
  return Buffer.concat(chunks);
}

async function serve(request: ThreadRequest): Promise<Uint8Array | undefined> {
  switch (request.type) {
    case 'open':
      if (request.create) await createPglite(request.directory);
      pglite = await openPglite(request.directory);
      return;
    case 'wire':
      return exchange(request.bytes);
    case 'copy':
      pglite.copyToFS(COPY_FILE, request.bytes);
      await pglite.exec(`copy ${request.target} from '${COPY_FILE}' binary`);
      copiedBytes += request.bytes.length;
      if (copiedBytes < BYTES_BETWEEN_CHECKPOINTS) return;
      copiedBytes = 0;
      await pglite.exec('checkpoint');
      return;
    case 'close':
      await pglite.close();
      return;
  }
}

let queue = Promise.resolve();
parentPort?.on('message', (request: ThreadRequest) => {
  queue = queue
    .then(() => serve(request))
    .then(
      (bytes): Reply => ({ bytes }),
      (error: { message?: string; name?: string; code?: string; severity?: string }): Reply => ({
        error: { message: error.message ?? error.name ?? String(error), code: error.severity && error.code },
      }),
    )
    .then((reply) => parentPort?.postMessage(reply));
});
