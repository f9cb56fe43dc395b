import { setMaxListeners } from 'node:events';

const ENDED = new Error('the request is no longer wanted');

/** Stops waiting for work that takes no signal itself. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}

export interface AbortScope {
  readonly signal: AbortSignal;
  /** Aborts the signal and lets go of the parent. */
  end(reason?: unknown): void;
  /** Only lets go of the parent, which costs less. It is for work that has ended by itself. */
  release(): void;
}

/** A signal that follows `parent`. Node 20's `AbortSignal.any` would keep every child for as long as the parent lives. */
export function scopeOf(parent: AbortSignal): AbortScope {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = () => end(parent.reason);
  const release = () => parent.removeEventListener('abort', follow);
  const end = (reason: unknown = ENDED) => {
    release();
    controller.abort(reason);
  };
  if (parent.aborted) follow();
  else parent.addEventListener('abort', follow);
  return { signal: controller.signal, end, release };
}
