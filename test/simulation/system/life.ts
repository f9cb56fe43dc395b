import type { RunOptions } from '../../../src/api/types.js';
import type { DatasetConfig } from '../../../src/config/dataset.js';
import { loadConfig } from '../../../src/config/load.js';
import type { Clock } from '../../../src/core/clock.js';
import { DAY, HOUR, SECOND } from '../../../src/core/duration.js';
import type { Store } from '../../../src/store/store.js';
import { budgetOf } from '../../../src/sync/budget/budget-of.js';
import { repairGaps, runDataset } from '../../../src/sync/run.js';
import type { Summary } from '../../../src/sync/summary.js';
import type { Dice } from '../dice.js';
import { simulatedClients } from './clients.js';
import { Oracle, type RunFacts, Violation } from './oracle.js';
import { configFor, type Setup } from './setup.js';
import { bodyOf, type Query, queryOf, type Reply, serve } from './site.js';
import { dayText, startOfDay, World } from './world.js';

/** Stands between a request and the source. It notes in `run` what it has hidden beyond anyone's sight. */
export type Fault = (query: Query, serve: (query: Query) => Reply, run: RunFacts) => Reply;

/** A store, and the records that its view shows. */
export interface Storage {
  readonly store: Store;
  current(): Promise<{ readonly raw: string }[]>;
}

export interface Surroundings {
  openStorage(dataset: DatasetConfig, clock: Clock): Storage;
  trace?: ((line: string) => void) | undefined;
}

const FIRST_DAY = Date.parse('2026-01-05');
const MOST_REQUESTS = 2000;

/** Which version of a record a stored row is, from its JSON or HTML. */
export const versionOf = ({ raw }: { readonly raw: string }): number => Number(/version\W+(\d+)/.exec(raw)?.[1]);

/** A source, a dataset that follows it, and the oracle, which looks at the dataset after every run. */
export class Life {
  readonly world: World;
  readonly oracle: Oracle;
  readonly dataset: DatasetConfig;
  readonly storage: Storage;
  readonly start = FIRST_DAY;
  /** How far the machine's clock is ahead of the true time. */
  clockError = 0;
  requests = 0;
  /** What every run is given, until this is changed. */
  limits: Pick<RunOptions, 'maxRequests' | 'newestFirst'> = {};
  /** How each run ended. */
  readonly summaries: Summary[] = [];

  readonly #clock: Clock = {
    now: () => this.world.now + this.clockError,
    sleep: async (ms) => {
      this.world.now += ms;
    },
  };

  constructor(
    readonly setup: Setup,
    readonly dice: Dice,
    private readonly surroundings: Surroundings,
  ) {
    this.world = new World(setup, dice, this.start);
    this.world.pass(setup.days * DAY + dice.between(2, 20) * HOUR);
    this.oracle = new Oracle(setup, this.world, setup.namesStart ? this.start : null);
    this.dataset = loadConfig(configFor(setup), {}, this.world.now);
    this.storage = surroundings.openStorage(this.dataset, this.#clock);
  }

  get today(): number {
    return startOfDay(this.world.now);
  }

  /** `until` is the end of the last day to load, if that is not today. */
  load(fault?: Fault, until?: number): Promise<Summary> {
    const from = this.setup.namesStart ? dayText(this.start) : undefined;
    return this.#run('run', { from, to: until === undefined ? undefined : dayText(until - 1) }, fault, until);
  }

  update(fault?: Fault): Promise<Summary> {
    return this.#run('run', {}, fault);
  }

  gaps(fault?: Fault): Promise<Summary> {
    return this.#run('gaps', {}, fault);
  }

  async #run(command: RunFacts['command'], options: RunOptions, fault?: Fault, until = Infinity): Promise<Summary> {
    const { world, dataset, storage } = this;
    const { trace } = this.surroundings;
    world.now += SECOND;
    const facts: RunFacts = {
      command,
      startedAt: world.now,
      until: Math.min(until, world.now),
      asOf: world.now,
      isDisturbed: fault !== undefined || this.clockError !== 0,
      hidden: new Set(),
    };
    trace?.(`\n${command} ${JSON.stringify(options)} at ${new Date(this.#clock.now()).toISOString()}`);
    const { signal } = new AbortController();
    const budget = budgetOf(this.limits, this.#clock);
    const clients = simulatedClients((url) => this.#respond(url, facts, fault), this.#clock, signal, budget);
    const context = { dataset, store: storage.store, clock: this.#clock, env: {}, emit() {}, signal, clients, budget };
    const summary = await (command === 'run' ? runDataset : repairGaps)(context, { ...options, ...this.limits });
    this.summaries.push(summary);
    const { complete, records, gaps, unconfirmed, warnings } = summary;
    trace?.(`  ${JSON.stringify({ complete, records, gaps, unconfirmed, warnings })}`);
    const versions = (await storage.current()).map(versionOf);
    this.oracle.check(facts, summary, versions);
    return summary;
  }

  #respond(url: string, facts: RunFacts, fault: Fault | undefined) {
    const { setup, world } = this;
    if (++this.requests > MOST_REQUESTS) throw new Violation('endless', `over ${MOST_REQUESTS} requests`);
    world.now += SECOND;
    const honestly = (query: Query) => {
      facts.asOf = Math.min(facts.asOf, query.asOf);
      return serve(setup, world, query);
    };
    const query = queryOf(url, world.now);
    const reply = fault ? fault(query, honestly, facts) : honestly(query);
    this.surroundings.trace?.(
      `  ${query.url.search}: ${'items' in reply ? `${reply.items.length} rows` : `HTTP ${reply.status}`}`,
    );
    return 'items' in reply ? { status: 200, text: bodyOf(setup, reply) } : reply;
  }
}
