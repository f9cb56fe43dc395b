// Sources that take a start and give the next rows.
import { DAY } from '../../../src/core/duration.js';
import { ALL_TIME } from '../../../src/core/span.js';
import type { Dice } from '../dice.js';
import { lives } from './lives.js';
import type { Behaviour } from './play.js';
import type { Setup } from './setup.js';

/** The simulated site reads two dates, so an end that never comes makes it open. */
const openSetup = (d: Dice): Partial<Setup> => ({
  order: 'oldest',
  paging: null,
  cap: d.between(25, 60),
  total: d.oneOf([null, null, 'true', 'answered']),
  saysCut: d.chance(0.2),
  config: { url_template: 'http://127.0.0.1/items?from={from}&to=2100-01-01', window: { end: 'open' } },
});

export const varied = (base: Behaviour, vary: (d: Dice, setup: Partial<Setup>) => Partial<Setup>): Behaviour => ({
  ...base,
  setup(d) {
    const setup = base.setup?.(d) ?? {};
    return { ...setup, ...vary(d, setup) };
  },
});

function open(base: Behaviour, differs: (d: Dice) => Partial<Setup> = () => ({})): Behaviour {
  return varied(base, (d, { partitions }) => {
    const setup = { ...openSetup(d), ...differs(d) };
    const query = partitions ? '&topic={topic}' : '';
    const page = setup.paging ? '&page={n}' : '';
    return { ...setup, config: { ...setup.config, url_template: `${setup.config?.url_template}${query}${page}` } };
  });
}

const load: Behaviour = { kind: 'archive', live: (life) => life.load() };

/** Nothing of it may be called complete, unless it is. */
const hopeless: Behaviour = {
  kind: 'archive',
  live(life) {
    life.oracle.rightfulGaps.push(ALL_TIME);
    return life.load();
  },
};

const fullDay = (canBeFetched: boolean): Behaviour => ({
  kind: 'archive',
  live(life) {
    const day = life.start + Math.floor(life.dice.next() * life.setup.days) * DAY;
    const rows = 60 + life.dice.between(1, 10);
    for (let n = 0; n < rows; n++) life.world.publish(day + (n * DAY) / rows);
    // With no later row, nothing tells the day's last page from a limit on paging.
    const isLast = life.world.served().every(({ at }) => at < day + DAY);
    if (!canBeFetched || isLast) life.oracle.rightfulGaps.push({ start: day, end: day + DAY });
    return life.load();
  },
});

export const openFirstLoads: Record<string, Behaviour> = {
  'open end: honest': open(load),
  'open end: sparse': open(load, () => ({ rate: 0.4 })),
  'open end: a day fills a page': open(fullDay(false)),
  'open end: a day fills several pages': open(fullDay(true), () => ({ cap: Infinity, paging: 'page', pageSize: 20 })),
  'open end: newest first': open(hopeless, () => ({ order: 'newest' })),
  'open end: not sorted': open(hopeless, () => ({ order: 'any' })),
};

const EPISODES = ['ordinary changes', 'partitions', 'copies', 'outage', 'false empty answer', 'goes blank'];
const MORE = ['lagging replica', 'stale answer', 'long pause', 'clock jump', 'a day is deleted', 'retention'];

export const openLives: Record<string, Behaviour> = Object.fromEntries(
  [...EPISODES, ...MORE].map((name) => [`open end life: ${name}`, open(lives[`archive life: ${name}`] as Behaviour)]),
);
