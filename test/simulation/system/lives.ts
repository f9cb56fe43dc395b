// Whole lives: a first load, and then many updates while the source changes and has its troubles.
import { DAY, HOUR } from '../../../src/core/duration.js';
import { contains, type Span } from '../../../src/core/span.js';
import * as faults from './faults.js';
import { capped, dense, paged, partitioned } from './first-loads.js';
import type { Fault, Life } from './life.js';
import type { Behaviour } from './play.js';
import { lookbackOf, type Setup } from './setup.js';
import { EMPTY_PAGE, errorReply } from './site.js';
import { startOfDay } from './world.js';

type Episode = (life: Life) => Promise<unknown>;

/** Ordinary changes reach back this far, which is well inside the lookback. */
const LATEST_CHANGE = 6 * DAY;

/** Time passes. Records are published, come late, and are amended, moved and deleted. */
function moveOn(
  { world, setup, dice }: Life,
  duration = dice.between(12, 72) * HOUR,
  changes = dice.between(1, 4) - 1,
): void {
  world.pass(duration);
  const recentTime = () => world.now - Math.floor(dice.next() * LATEST_CHANGE);
  const isFeed = setup.kind === 'feed';
  for (let n = 0; n < changes; n++) {
    const recent = world.served().filter(({ at }) => setup.kind === 'catalogue' || at > world.now - LATEST_CHANGE);
    if (recent.length === 0) return;
    const item = dice.oneOf(recent);
    const change = dice.oneOf(['late', 'amend', 'move', 'delete']);
    if (change === 'delete') world.delete(item);
    // A feed shows a change only by putting the record on top.
    else if (isFeed) world.amend(item, { at: world.now });
    else if (change === 'late') world.publish(recentTime());
    else world.amend(item, change === 'move' ? { at: recentTime() } : {});
  }
}

const quietUpdate: Episode = (life) => {
  moveOn(life);
  return life.update();
};

const updateWith =
  (faultOf: (life: Life) => Fault): Episode =>
  (life) => {
    moveOn(life);
    return life.update(faultOf(life));
  };

/** An update, and then a later one with answers from before the first. */
const answersFromThePast =
  (faultOf: (life: Life, asOf: number) => Fault): Episode =>
  async (life) => {
    const asOf = life.world.now;
    moveOn(life, HOUR, 6);
    await quietUpdate(life);
    life.world.pass(HOUR);
    await life.update(faultOf(life, asOf));
  };

const dayInLookback = ({ today, dice }: Life) => today - dice.between(1, 15) * DAY;

const episodes = {
  outage: updateWith(faults.outage),
  'page fails': updateWith(faults.failingPage),
  'false empty answer': updateWith((life) => faults.falseEmpty(life, 0)),
  'goes blank': updateWith((life) => faults.blankFrom(life, 0)),
  'row deleted between pages': updateWith(faults.deletionBetweenPages),
  'lagging replica': answersFromThePast((_life, asOf) => faults.replicaOf(asOf)),
  'stale answer': answersFromThePast(faults.staleAnswer),
  'long pause'(life) {
    moveOn(life, life.dice.between(20, 45) * DAY);
    return life.update();
  },
  async 'clock jump'(life) {
    moveOn(life);
    life.clockError = life.dice.oneOf([40, 365]) * DAY;
    await life.update();
    life.clockError = 0;
  },
} satisfies Record<string, Episode>;

const badDay: Episode = async (life) => {
  moveOn(life);
  const fault = faults.badDay(dayInLookback(life), EMPTY_PAGE);
  await life.update(fault);
  await life.gaps(fault);
};

const blankStretch: Episode = async (life) => {
  moveOn(life);
  const end = dayInLookback(life) + DAY;
  const fault = faults.blankStretch(life, { start: end - life.dice.between(1, 5) * DAY, end });
  await life.update(fault);
  life.world.pass(DAY);
  await life.update(fault);
  await quietUpdate(life);
};

const dayIsDeleted: Episode = (life) => {
  const day = life.today - life.dice.between(1, 5) * DAY;
  for (const item of life.world.served()) if (startOfDay(item.at) === day) life.world.delete(item);
  return quietUpdate(life);
};

/** The rows of the days around the far end of the lookback all move a day on. */
const movesAtEdge: Episode = (life) => {
  const { world, setup } = life;
  const edge = world.now - lookbackOf(setup);
  const days = { start: edge - life.dice.between(1, 4) * DAY, end: edge + DAY };
  for (const item of world.served().filter(({ at }) => contains(days, at)))
    world.amend(item, { at: item.at + DAY, cameUnseen: item.at + DAY < edge });
  return quietUpdate(life);
};

const pauseBeyondCovers: Episode = (life) => {
  const { world, setup, oracle } = life;
  const start = life.today;
  world.pass(setup.retention + life.dice.between(3, 15) * DAY);
  oracle.rightfulGaps.push({ start, end: startOfDay(world.now - setup.retention) + 2 * DAY });
  return life.update();
};

const burst: Episode = (life) => {
  life.world.pass(DAY, 4 * life.setup.pageSize);
  return life.update();
};

/** A record shows late in a feed, less than a page below the newest that was read. */
const showsLate: Episode = (life) => {
  const { world, setup, dice } = life;
  const newest = world.served().sort((a, b) => b.rank - a.rank);
  const above = dice.oneOf(newest.slice(0, setup.pageSize - 1).slice(-3));
  world.pass(dice.between(12, 72) * HOUR);
  world.publish(above.at - 1);
  return life.update();
};

const foundBySecondSearch: Episode = (life) => {
  const { world, setup, dice } = life;
  world.pass(HOUR);
  const item = dice.oneOf(world.served());
  world.amend(item, { at: world.now, partitions: setup.partitions.filter((name) => !item.partitions.includes(name)) });
  return quietUpdate(life);
};

/** A first load, and then updates, of which two are episodes. */
function lifeOf(kind: Setup['kind'], choice: readonly Episode[], setup?: Behaviour['setup']): Behaviour {
  return {
    kind,
    setup: (d) => ({ ...(kind === 'archive' && { days: d.between(25, 40) }), ...setup?.(d) }),
    async live(life) {
      await life.load();
      for (let round = 0; round < 2; round++) {
        for (let updates = life.dice.between(1, 2); updates > 0; updates--) await quietUpdate(life);
        await life.dice.oneOf(choice)(life);
      }
      return quietUpdate(life);
    },
  };
}

/** A busy archive, of which a stretch is fetched later than the time before it. No update asks for that stretch again. */
const secondLoad = (live: (life: Life, stretch: Span) => Promise<void>): Behaviour => ({
  kind: 'archive',
  setup: (d) => ({
    ...dense(d),
    rate: d.between(8, 30),
    days: 45,
    lookback: 2,
    paging: null,
    config: { window: { max: '180d' } },
  }),
  live(life) {
    const start = life.start + life.dice.between(15, 25) * DAY;
    return live(life, { start, end: start + life.dice.between(6, 17) * DAY });
  },
});

const ofEveryKind = (kind: Setup['kind']): Record<string, Behaviour> => ({
  [`${kind} life: ordinary changes`]: lifeOf(kind, [quietUpdate]),
  [`${kind} life: partitions`]: lifeOf(kind, [quietUpdate, episodes.outage], partitioned),
  [`${kind} life: copies`]: lifeOf(kind, [quietUpdate], () => ({ shareOfCopies: 0.05 })),
  ...Object.fromEntries(
    Object.entries(episodes).map(([name, episode]) => [
      `${kind} life: ${name}`,
      lifeOf(kind, [episode], (d) => ({ ...dense(d), ...(name.includes('page') && paged(d)) })),
    ]),
  ),
  [`${kind} life: mixed`]: lifeOf(kind, Object.values(episodes), dense),
});

export const lives: Record<string, Behaviour> = {
  ...ofEveryKind('archive'),
  'archive life: cap': lifeOf('archive', [quietUpdate, episodes.outage], capped),
  'archive life: a day empties windows': lifeOf('archive', [badDay], dense),
  'archive life: blank stretch': lifeOf('archive', [blankStretch], dense),
  'archive life: a day is deleted': lifeOf('archive', [dayIsDeleted]),
  'archive life: moves at the edge': lifeOf('archive', [movesAtEdge], () => ({ lookback: 16 })),
  'archive life: retention': lifeOf('archive', [quietUpdate], (d) => ({
    ...dense(d),
    days: 10,
    retention: d.between(11, 20) * DAY + d.oneOf([0, 12]) * HOUR,
  })),
  'archive life: pause beyond covers': lifeOf('archive', [pauseBeyondCovers], () => ({
    days: 15,
    retention: 21 * DAY,
    config: { covers: '20d' },
  })),
  'archive life: extension comes back empty': secondLoad(async (life, stretch) => {
    await life.load(undefined, stretch.start);
    await life.load(faults.falseEmpty(life, 0), stretch.end);
  }),
  'archive life: gaps meets an empty answer': secondLoad(async (life, stretch) => {
    await life.load(faults.badDays(stretch, errorReply(500)), stretch.end);
    await life.gaps(faults.falseEmpty(life, 0));
  }),

  ...ofEveryKind('feed'),
  'feed life: burst': lifeOf('feed', [burst], (d) => ({ namesStart: d.chance(0.5) })),
  'feed life: a search without results': {
    kind: 'feed',
    setup: () => ({ days: 0, rate: 0, total: 'true', namesStart: false }),
    async live(life) {
      life.oracle.checkEnd(await life.load());
      life.world.pass(DAY, life.dice.between(2, 50));
      return life.update();
    },
  },
  'feed life: dates': lifeOf('feed', [quietUpdate, burst], () => ({ time: 'date' })),
  'feed life: shows late': lifeOf('feed', [showsLate], () => ({ config: { pagination: { max_pages: 10 } } })),
  'feed life: found by a second search': lifeOf('feed', [foundBySecondSearch], partitioned),

  ...ofEveryKind('catalogue'),
  'catalogue life: maintenance page': lifeOf('catalogue', [updateWith(faults.maintenancePage)], () => ({
    format: 'html',
    time: 'date',
    paging: 'page',
    total: null,
    days: 6,
    rate: 3,
    restsOnWeekends: false,
  })),
};
