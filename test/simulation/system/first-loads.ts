// Sources and faults that a first load can meet.
import { DAY } from '../../../src/core/duration.js';
import { ALL_TIME } from '../../../src/core/span.js';
import type { Dice } from '../dice.js';
import * as faults from './faults.js';
import type { Fault, Life } from './life.js';
import type { Behaviour } from './play.js';
import { PAGINGS, type Setup } from './setup.js';
import { EMPTY_PAGE, errorReply } from './site.js';
import { GROUPS } from './world.js';

type Vary = (dice: Dice) => Partial<Setup>;

export const paged: Vary = (d) => ({ paging: d.oneOf(PAGINGS), pageSize: d.between(8, 16) });
const cursors: Vary = (d) => ({ ...paged(d), paging: d.oneOf(['cursor', 'next_link']) });
export const capped: Vary = (d) => ({ cap: d.between(15, 45), total: d.oneOf([null, null, 'true', 'answered']) });
/** No day is empty, so an empty answer is odd. */
export const dense: Vary = () => ({ rate: 3, restsOnWeekends: false });
export const partitioned: Vary = () => ({ partitions: ['red', 'blue'], rate: 4 });
const narrow: Vary = (d) => ({
  widest: d.between(7, 25),
  beyondWidest: d.oneOf(['start kept', 'end kept', 'empty', 400, 500]),
});

const anyDay = ({ start, setup, dice }: Life) => start + Math.floor(dice.next() * setup.days) * DAY;

function loadOf(kind: Setup['kind'], setup?: Vary, faultOf?: (life: Life) => Fault): Behaviour {
  return { kind, setup, live: (life) => life.load(faultOf?.(life)) };
}

/** An archive of which one day has more rows than the cap. */
function fullDay(config: (cap: number) => Partial<Setup>, canBeFetched: boolean): Behaviour {
  return {
    kind: 'archive',
    setup(d) {
      const cap = d.between(16, 24);
      return { cap, days: d.between(15, 30), ...config(cap) };
    },
    live(life) {
      const day = anyDay(life);
      const rows = life.setup.cap + life.dice.between(1, 10);
      for (let n = 0; n < rows; n++) life.world.publish(day + (n * DAY) / rows);
      if (!canBeFetched) life.oracle.rightfulGaps.push({ start: day, end: day + DAY });
      return life.load();
    },
  };
}

/** A listing that ends after a round number of rows, although it has more. */
function depthLimit(kind: Setup['kind']): Behaviour {
  return {
    kind,
    setup: (d) => ({ depth: 100, pageSize: 25, paging: d.oneOf(['page', 'offset']), days: 26, ...dense(d), rate: 5 }),
    live(life) {
      life.oracle.rightfulGaps.push(ALL_TIME);
      return life.load();
    },
  };
}

const ofEveryKind = (kind: Setup['kind']): Record<string, Behaviour> => ({
  [`${kind}: pages`]: loadOf(kind, paged),
  [`${kind}: partitions`]: loadOf(kind, partitioned),
  [`${kind}: copies`]: loadOf(kind, () => ({ shareOfCopies: 0.05 })),
  [`${kind}: outage`]: loadOf(kind, undefined, faults.outage),
  [`${kind}: false empty answer`]: loadOf(kind, dense, faults.falseEmpty),
  [`${kind}: page fails`]: loadOf(kind, paged, faults.failingPage),
  [`${kind}: page is empty`]: loadOf(kind, (d) => ({ ...paged(d), total: 'true' }), faults.emptyPage),
  [`${kind}: cursor expires`]: loadOf(kind, cursors, faults.expiringCursor),
  [`${kind}: outage after a restart`]: loadOf(kind, cursors, faults.outageAfterRestart),
  [`${kind}: row added between pages`]: loadOf(kind, paged, faults.insertionBetweenPages),
  [`${kind}: row deleted between pages`]: loadOf(kind, paged, faults.deletionBetweenPages),
});

export const firstLoads: Record<string, Behaviour> = {
  ...ofEveryKind('archive'),
  'archive: cap': loadOf('archive', capped),
  'archive: cap and copies': loadOf('archive', (d) => ({ ...capped(d), shareOfCopies: 0.05 })),
  'archive: cap behind a filter': loadOf('archive', (d) => ({ cap: d.between(20, 40), onlyGroup: 'a', total: null })),
  'archive: declared cap': fullDay((cap) => ({ config: { window: { max: '30d', row_cap: cap } } }), false),
  'archive: says cut': fullDay(() => ({ saysCut: true }), false),
  'archive: split_by': fullDay(
    (cap) => ({ config: { window: { max: '30d', row_cap: cap, split_by: { group: GROUPS } } } }),
    true,
  ),
  'archive: depth limit': loadOf('archive', (d) => ({ paging: d.oneOf(['page', 'offset']), pageSize: 10, depth: 30 })),
  'archive: span limit': loadOf('archive', narrow),
  'archive: cap and outage': loadOf('archive', capped, faults.outage),
  'archive: a day fails': loadOf('archive', undefined, (life) => faults.badDay(anyDay(life), errorReply(500))),
  'archive: a day empties windows': loadOf('archive', dense, (life) => faults.badDay(anyDay(life), EMPTY_PAGE)),
  'archive: goes blank': loadOf(
    'archive',
    (d) => ({ ...dense(d), paging: null }),
    (life) => faults.blankFrom(life, life.dice.between(1, 4) - 1),
  ),

  ...ofEveryKind('feed'),
  'feed: no start named': loadOf('feed', (d) => ({ namesStart: false, time: d.oneOf(['date', 'timestamp']) })),
  'feed: depth limit': depthLimit('feed'),

  ...ofEveryKind('catalogue'),
  'catalogue: depth limit': depthLimit('catalogue'),
};
