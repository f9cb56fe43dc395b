import type { Clock } from '../../core/clock.js';

export interface Pace {
  /** How long after this request's start the next one may start. */
  readonly delay: number;
  readonly concurrency: number;
}

export interface Turn {
  /** The request goes out now, which is later than its turn by the time that connecting took. */
  started(): void;
  release(): Promise<void>;
}

export interface NotYet {
  /** When to ask again. Infinity stands for "when this process releases a turn". */
  readonly askAgainAt: number;
  readonly because: 'held' | 'delay' | 'concurrency';
}

/**
 * The timing state of hosts. It never waits: queueing, sleeping and logging are the caller's, who asks for one turn
 * of a host at a time. Times are those of the caller's clock.
 */
export interface Pacer {
  take(host: string, pace: Pace): Promise<Turn | NotYet>;
  /** No turn is given before `until`. Never shortens a hold. */
  hold(host: string, until: number): Promise<void>;
}

/** `limits` has the concurrency that each request under way allows. Null if a turn can be given. */
export function refusalOf(
  { heldUntil, nextStart, limits }: { heldUntil: number; nextStart: number; limits: readonly number[] },
  concurrency: number,
  now: number,
): NotYet | null {
  if (now < heldUntil) return { askAgainAt: heldUntil, because: 'held' };
  // Where sources disagree, the strictest one that has a request under way decides.
  if (limits.length >= Math.min(concurrency, ...limits)) return { askAgainAt: Infinity, because: 'concurrency' };
  return now < nextStart ? { askAgainAt: nextStart, because: 'delay' } : null;
}

export function createLocalPacer(clock: Clock): Pacer {
  const hosts = new Map<string, { heldUntil: number; nextStart: number; limits: number[] }>();
  const stateOf = (host: string) => {
    const state = hosts.get(host) ?? { heldUntil: -Infinity, nextStart: -Infinity, limits: [] };
    hosts.set(host, state);
    return state;
  };
  return {
    async take(host, { delay, concurrency }) {
      const state = stateOf(host);
      const { limits } = state;
      const refusal = refusalOf(state, concurrency, clock.now());
      if (refusal) return refusal;
      const started = () => {
        state.nextStart = Math.max(state.nextStart, clock.now() + delay);
      };
      started();
      limits.push(concurrency);
      return { started, release: async () => void limits.splice(limits.indexOf(concurrency), 1) };
    },
    async hold(host, until) {
      const state = stateOf(host);
      state.heldUntil = Math.max(state.heldUntil, until);
    },
  };
}
