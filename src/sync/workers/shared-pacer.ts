import { randomUUID } from 'node:crypto';
import type { Clock } from '../../core/clock.js';
import { hashOf } from '../../core/hash.js';
import { type Pacer, refusalOf } from '../../source/http/pacer.js';
import type { Database } from '../../store/db/database.js';
import { retrying } from '../../store/db/transaction.js';
import { postpone, releaseTurn, takeTurn } from '../../store/queue/turns.js';

/** Milliseconds between tries for a turn, since nothing tells this process when another releases one. */
const ASK_AGAIN_AFTER = 50;

/** Keeps each host's pace in Postgres, so that it holds for all processes together. */
export function createSharedPacer(database: Database, clock: Clock, process: string): Pacer {
  const { db } = database;
  const withRetries = <T>(operation: () => Promise<T>) => retrying(database, clock, operation);
  return {
    async take(name, pace) {
      const turn = { id: randomUUID(), process, host: hashOf(name), ...pace };
      const refusal = await withRetries(() => takeTurn(db, turn, (state) => refusalOf(state, pace.concurrency, 0)));
      if (refusal) {
        const wait = refusal.because === 'concurrency' ? ASK_AGAIN_AFTER : Math.ceil(refusal.askAgainAt);
        return { ...refusal, askAgainAt: clock.now() + wait };
      }
      return {
        started() {
          // Counts the delay from the request's real start. If this fails, it counts from when the turn was taken.
          if (pace.delay > 0) postpone(db, turn.host, 'next_start', pace.delay).catch(() => {});
        },
        release: () => withRetries(() => releaseTurn(db, turn.id)),
      };
    },
    hold: (name, until) => withRetries(() => postpone(db, hashOf(name), 'held_until', until - clock.now())),
  };
}
