import { setMaxListeners } from 'node:events';

const ENDED = new Error('the request is no longer wanted');

/** One listener serves all who wait on a signal, since adding and removing listeners takes much of a small request's time. */
const waitingOn = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `stop` if the signal is aborted, now or later. Gives a function that takes the call back. */
export function onAbort(signal: AbortSignal, stop: () => void): () => void {
  const known = waitingOn.get(signal);
  const waiting = known ?? new Set();
  if (!known) {
    waitingOn.set(signal, waiting);
    signal.addEventListener('abort', () => {
      for (const each of waiting) each();
    });
  }
  if (signal.aborted) stop();
  else waiting.add(stop);
  return () => void waiting.delete(stop);
}

/** Stops waiting for work that takes no signal itself. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const release = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).then(release);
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
  const waiting = new Set<() => void>();
  setMaxListeners(0, controller.signal);
  waitingOn.set(controller.signal, waiting);
  const abort = (reason: unknown) => {
    if (controller.signal.aborted) return;
    controller.abort(reason);
    for (const each of waiting) each();
  };
  const release = onAbort(parent, () => abort(parent.reason));
  const end = (reason: unknown = ENDED) => {
    release();
    abort(reason);
  };
  return { signal: controller.signal, end, release };
}
