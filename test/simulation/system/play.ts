import { DAY } from '../../../src/core/duration.js';
import type { Summary } from '../../../src/sync/summary.js';
import { type Dice, dice, seeded } from '../dice.js';
import { Life, type Surroundings } from './life.js';
import { openMemoryStorage } from './memory-store.js';
import { HOLD, Violation } from './oracle.js';
import { honestSetup, type Setup } from './setup.js';

/** A source, and what happens to it. */
export interface Behaviour {
  readonly kind: Setup['kind'];
  /** How it differs from an honest source. */
  readonly setup?: ((dice: Dice) => Partial<Setup>) | undefined;
  live(life: Life): Promise<unknown>;
}

export interface Played {
  readonly life: Life;
  readonly violation: Violation | null;
}

/** The faults are over. `gaps`, and plain updates for as long as rows are held, must reach the truth. */
async function recover(life: Life): Promise<void> {
  const isIncomplete = () => !life.summaries.at(-1)?.complete;
  // A first load has nothing to withdraw.
  if (life.summaries.length > 1) {
    if (isIncomplete()) {
      await life.gaps();
      await life.update();
    }
    life.world.pass(HOLD + DAY);
    await life.update();
  }
  if (isIncomplete()) await life.gaps();
  life.oracle.checkEnd(life.summaries.at(-1) as Summary);
}

export async function play(behaviour: Behaviour, seed: number, given: Partial<Surroundings> = {}): Promise<Played> {
  const roll = dice(seeded(seed));
  const setup = { ...honestSetup(behaviour.kind, roll), ...behaviour.setup?.(roll) };
  given.trace?.(JSON.stringify(setup));
  const life = new Life(setup, roll, { openStorage: openMemoryStorage, ...given });
  try {
    await behaviour.live(life);
    await recover(life);
    return { life, violation: null };
  } catch (error) {
    if (error instanceof Violation) return { life, violation: error };
    given.trace?.(String((error as Error).stack));
    return { life, violation: new Violation('crash', String(error)) };
  }
}
