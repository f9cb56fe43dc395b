import type { Config } from '../../../src/config/schema.js';
import { DAY } from '../../../src/core/duration.js';
import type { Dice } from '../dice.js';

export type Paging = 'page' | 'offset' | 'cursor' | 'next_link';
export const PAGINGS: readonly Paging[] = ['page', 'offset', 'cursor', 'next_link'];

/** A simulated source: its data, its limits, and what its config says of them. */
export interface Setup {
  readonly kind: keyof typeof KINDS;
  /** How many days of records there are at the first load. */
  readonly days: number;
  /** Records a day. */
  readonly rate: number;
  readonly restsOnWeekends: boolean;
  /** Every partition gets exactly `rate` records, at the start of each day. */
  readonly isSteady?: boolean;
  readonly time: 'date' | 'timestamp';
  readonly partitions: readonly (string | null)[];
  readonly shareOfCopies: number;
  /** How long a record is kept, in milliseconds. */
  readonly retention: number;

  /** An HTML site answers 404 beyond its last page. */
  readonly format: 'json' | 'html';
  readonly order: 'oldest' | 'newest' | 'any';
  readonly paging: Paging | null;
  readonly pageSize: number;
  /** `answered` counts the rows that are left after the cap. */
  readonly total: 'true' | 'answered' | null;
  readonly cap: number;
  /** A cut answer says that it is. */
  readonly saysCut: boolean;
  /** Rows that lie deeper than this get a 400. */
  readonly depth: number;
  /** The widest window in days, and what a wider one gets. */
  readonly widest: number;
  readonly beyondWidest: 'start kept' | 'end kept' | 'empty' | 400 | 500;

  /** A filter in `records` takes only the records of this group. */
  readonly onlyGroup: string | null;
  /** The first load names its start with `--from`. */
  readonly namesStart: boolean;
  /** In days. */
  readonly lookback: number | 'auto';
  /** Keys that are added to the source's config. */
  readonly config: Partial<Config['sources'][number]>;
}

/** The limits that one partition may have of its own. */
export interface Limits extends Pick<Setup, 'cap' | 'widest' | 'beyondWidest'> {
  readonly byteCap: number;
}

/** All that the simulation does differently for a kind of source. */
interface Kind {
  defaults(dice: Dice): Partial<Setup>;
  /** What the kind adds to the query, and to the source's config. */
  readonly query: readonly string[];
  readonly config: Setup['config'];
  readonly coversTime: boolean;
  /** A record that the source deletes is to be withdrawn. */
  readonly withdraws: boolean;
}

export const KINDS = {
  archive: {
    defaults: (d) => ({ paging: d.chance(0.3) ? d.oneOf(PAGINGS) : null, pageSize: d.between(15, 40) }),
    query: ['from={from}', 'to={to}'],
    config: { window: { max: '30d' } },
    coversTime: true,
    withdraws: true,
  },
  feed: {
    defaults: (d) => ({ order: 'newest', days: d.between(8, 20), time: 'timestamp', lookback: 'auto' }),
    query: [],
    config: { order: 'newest_first' },
    coversTime: true,
    withdraws: false,
  },
  catalogue: {
    defaults: (d) => ({ days: d.between(10, 25), namesStart: false }),
    query: [],
    config: {},
    coversTime: false,
    withdraws: true,
  },
} as const satisfies Record<string, Kind>;

/** An honest source of a kind, which differs from seed to seed. */
export function honestSetup(kind: Setup['kind'], d: Dice): Setup {
  return {
    kind,
    days: d.between(35, 70),
    rate: d.between(2, 3),
    restsOnWeekends: d.chance(0.2),
    time: d.oneOf(['date', 'date', 'timestamp']),
    partitions: [null],
    shareOfCopies: 0,
    retention: Infinity,
    format: 'json',
    order: d.oneOf(['oldest', 'newest', 'any']),
    paging: d.oneOf(PAGINGS),
    pageSize: d.between(8, 16),
    total: d.oneOf([null, null, 'true']),
    cap: Infinity,
    saysCut: false,
    depth: Infinity,
    widest: Infinity,
    beyondWidest: 400,
    onlyGroup: null,
    namesStart: true,
    lookback: d.chance(0.15) ? 'auto' : 16,
    config: {},
    ...(KINDS[kind] as Kind).defaults(d),
  };
}

/** The least time that every update asks for again. */
export const lookbackOf = ({ lookback }: Setup): number => (lookback === 'auto' ? 60 : lookback) * DAY;

const PAGING_CONFIGS = {
  page: { query: ['page={n}'], pagination: { type: 'page' } },
  offset: { query: ['offset={n}'], pagination: { type: 'offset' } },
  cursor: { query: ['after={cursor}'], pagination: { type: 'cursor', next: 'meta.next' } },
  next_link: { query: [], pagination: { type: 'next_link', next: 'meta.next' } },
} as const;

const HTML_CONFIG: Setup['config'] = {
  format: 'html',
  records: 'li',
  map: { id: '@id', version: '@version', at: '@at' },
};

/** The config that a user would write for the source. */
export function configFor(setup: Setup): Config {
  const kind: Kind = KINDS[setup.kind];
  const paging = setup.paging && PAGING_CONFIGS[setup.paging];
  const partitions = setup.partitions.filter((name) => name !== null);
  const query = [...kind.query, ...(partitions.length > 0 ? ['topic={topic}'] : []), ...(paging?.query ?? [])];
  return {
    dataset: 'items',
    key: ['id'],
    fields: { id: 'number', version: 'number', at: setup.time },
    ...(kind.coversTime && { time: 'at', lookback: setup.lookback === 'auto' ? 'auto' : `${setup.lookback}d` }),
    sources: [
      {
        name: 'source',
        url_template: `http://127.0.0.1/items?${['v=1', ...query].join('&')}`,
        records: setup.onlyGroup ? `data[group=${setup.onlyGroup}]` : 'data',
        http: { retries: 1, concurrency: 2 },
        ...(setup.total && { total: 'meta.total' }),
        ...(setup.saysCut && { cut: 'meta.cut' }),
        ...(partitions.length > 0 && { partitions: { topic: partitions } }),
        ...(setup.format === 'html' && HTML_CONFIG),
        ...kind.config,
        ...setup.config,
        ...(paging && !setup.config.fetch && { pagination: { ...paging.pagination, ...setup.config.pagination } }),
      },
    ],
  };
}
