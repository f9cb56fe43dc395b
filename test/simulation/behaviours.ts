import { DAYS, type Limits } from './archive.js';
import type { Dice } from './dice.js';

type MakeLimits = (dice: Dice) => Limits;

const anyOrder = ({ oneOf }: Dice) => oneOf(['oldest', 'newest', 'any']);
const clamp = ({ between, oneOf }: Dice) => between(7, 170) * oneOf([1, -1]);

/** One limit each, or two. The mean request cost is taken over these. */
export const limited = {
  'cap, oldest kept': (d) => ({ cap: d.between(40, 1000), keep: 'oldest' }),
  'cap, newest kept': (d) => ({ cap: d.between(40, 1000), keep: 'newest' }),
  'cap, any kept': (d) => ({ cap: d.between(40, 1000), keep: 'any' }),
  'cap in bytes': (d) => ({ bytes: d.between(8000, 150_000), keep: anyOrder(d) }),
  'cap that wanders': (d) => ({ cap: d.between(100, 800), wander: 0.23, keep: anyOrder(d) }),
  'cap that drops': (d) => ({
    cap: d.between(400, 1000),
    drop: { after: d.between(3, 30), to: d.between(60, 250) },
    keep: anyOrder(d),
  }),
  'clamped span': (d) => ({ clamp: clamp(d), keep: anyOrder(d) }),
  'wide is empty': (d) => ({ widest: d.between(7, 170), beyond: 'empty' }),
  'wide fails': (d) => ({ widest: d.between(7, 170), beyond: d.oneOf(['refused', 'passing']) }),
  'cap and clamp': (d) => ({ cap: d.between(40, 500), clamp: clamp(d), keep: anyOrder(d) }),
} satisfies Record<string, MakeLimits>;

const others: Record<string, MakeLimits> = {
  honest: () => ({}),
  'sample, then sorted': (d) => ({ cap: d.between(40, 1000), keep: 'sample' }),
  'capped total': (d) => ({ cap: d.between(40, 1000), keep: anyOrder(d), totals: 'capped' }),
  'pages, depth limit': (d) => ({
    page: d.oneOf([20, 25, 50]),
    depth: d.between(3, 20),
    keep: anyOrder(d),
    totals: d.oneOf([null, 'true']),
  }),
  'pages, unstable sort': (d) => ({ page: d.oneOf([100, 200]), unstable: true, totals: d.oneOf([null, 'true']) }),
  'span limit appears': (d) => ({
    ...limited[d.oneOf(['clamped span', 'wide is empty', 'wide fails'])](d),
    honestFor: d.between(2, 14),
  }),
  'holes in wide answers': (d) => ({
    hole: { day: d.between(1, 2100), days: d.between(5, 12) },
    shape: 'uniform',
    rate: d.between(4, 8),
  }),
  'goes blank': (d) => ({ blankAfter: d.between(1, 14) }),
  'excludes a bound': (d) => ({ excludes: d.oneOf(['start', 'end']), keep: anyOrder(d) }),
  'ignores the dates': (d) => ({ ignoresDates: d.between(10, 500) }),
  'blocks some days'(d) {
    const days = d.between(1, 30);
    const start = DAYS - days - d.oneOf([0, d.between(1, 360)]);
    return { blocked: { start, end: start + days }, lastDays: 366, concurrency: 5 };
  },
  /** A cap, a span limit, totals, faults, concurrency, second-wide windows and a short range, each by chance. */
  mixed(d) {
    const perhaps = (chance: number, make: () => Limits) => (d.next() < chance ? make() : {});
    const some = (...names: (keyof typeof limited)[]) => limited[d.oneOf(names)](d);
    return {
      ...perhaps(0.7, () => some('cap, any kept', 'cap in bytes', 'cap that drops')),
      ...perhaps(0.5, () => some('clamped span', 'wide is empty', 'wide fails')),
      ...perhaps(0.3, () => ({ totals: d.oneOf(['true', 'answered']) })),
      ...perhaps(0.15, () => ({ badDay: d.between(1, 2190) })),
      ...perhaps(0.15, () => ({ outage: { after: d.between(1, 40), lasts: d.between(1, 8) } })),
      ...perhaps(0.1, () => ({ blankAfter: d.between(5, 60) })),
      ...perhaps(0.2, () => ({ perDay: 86_400 })),
      ...perhaps(0.3, () => ({ lastDays: d.between(2, 400), stored: d.next() < 0.7 })),
      keep: anyOrder(d),
      concurrency: d.oneOf([1, 4, 8]),
    };
  },
};

export const behaviours: Record<string, MakeLimits> = { ...limited, ...others };
