import type { Clock } from '../model/clock.js';

export interface Pace {
  /** How long after this request's start the next one may start. */
  readonly delay: number;
  readonly concurrency: number;
}

export interface Turn {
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
      const now = clock.now();
      if (now < state.heldUntil) return { askAgainAt: state.heldUntil, because: 'held' };
      // Where sources disagree, the strictest one that has a request under way decides.
      if (limits.length >= Math.min(concurrency, ...limits)) return { askAgainAt: Infinity, because: 'concurrency' };
      if (now < state.nextStart) return { askAgainAt: state.nextStart, because: 'delay' };
      state.nextStart = now + delay;
      limits.push(concurrency);
      return { release: async () => void limits.splice(limits.indexOf(concurrency), 1) };
    },
    async hold(host, until) {
      const state = stateOf(host);
      state.heldUntil = Math.max(state.heldUntil, until);
    },
  };
}
