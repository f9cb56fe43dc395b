import { Worker } from 'node:worker_threads';
import pg from 'pg';
import { packageFile } from '../../../core/package-file.js';
import type { Reply, ThreadRequest } from './worker.js';

/** Through `dist`, so that it is found from the TypeScript sources too. */
const WORKER = packageFile('dist/store/db/embedded/worker.js');

export interface Thread {
  /** Requests are served in order. */
  send(request: ThreadRequest): Promise<Uint8Array | undefined>;
  stop(): Promise<void>;
}

export function startThread(): Thread {
  // The parent's flags, such as --input-type, can stop a worker from starting.
  const worker = new Worker(WORKER, { execArgv: [] });
  const waiting: ((reply: Reply) => void)[] = [];
  let death: Reply | undefined;
  const die = (message: string) => {
    death ??= { error: { message, code: undefined } };
    for (const answer of waiting.splice(0)) answer(death);
  };
  worker.on('error', (error) => die(error.message));
  worker.on('exit', () => die('it has stopped'));
  worker.on('message', (reply: Reply) => {
    waiting.shift()?.(reply);
    if (waiting.length === 0) worker.unref();
  });
  return {
    async send(request) {
      const { bytes, error } =
        death ??
        (await new Promise<Reply>((answer) => {
          waiting.push(answer);
          worker.ref();
          worker.postMessage(request);
        }));
      if (!error) return bytes;
      if (!error.code) throw new Error(error.message);
      throw Object.assign(new pg.DatabaseError(error.message, 0, 'error'), { code: error.code });
    },
    async stop() {
      worker.ref();
      await worker.terminate();
    },
  };
}
