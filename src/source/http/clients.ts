import type { SourceConfig } from '../../config/dataset.js';
import type { Secrets } from '../../config/dataset-secrets.js';
import type { Environment } from '../../config/environment.js';
import type { Clock } from '../../core/clock.js';
import type { Emit } from '../../core/events.js';
import type { SentRequests } from '../../core/sent-requests.js';
import { scopeOf } from './abortable.js';
import { createLinkGuard, type Resolver, systemResolver } from './addresses.js';
import { type Chromium, launchChromium } from './browser/chromium.js';
import { Budget } from './budget.js';
import type { HttpClient } from './client.js';
import type { ClientContext } from './context.js';
import { HostQueue, type Log } from './host.js';
import { createImpitWire } from './impit-wire.js';
import { createLearningRedactor } from './learned-secrets.js';
import { createLocalPacer, type Pacer } from './pacer.js';
import type { RobotsCache } from './robots.js';
import { createSourceClient } from './source-client.js';
import { createUndiciWire } from './undici-wire.js';
import type { Wire } from './wire.js';

export interface HttpClientsOptions {
  readonly dataset: Secrets;
  readonly clock: Clock;
  readonly env: Environment;
  readonly emit: Emit;
  /** Ends waits and requests at once. They reject with its reason. */
  readonly signal?: AbortSignal;
  readonly random?: () => number;
  /** Shared with other processes. Sources with `pace: worker` do not use it. */
  readonly pacer?: Pacer | undefined;
  /** This process's own. Pass one to keep the pace from earlier clients. */
  readonly localPacer?: Pacer | undefined;
  /** Finds the addresses that a link's host has. */
  readonly resolve?: Resolver;
  readonly budget?: Budget | undefined;
  /** Where the requests of a quota are counted. */
  readonly store?: { readonly sentRequests?: SentRequests };
}

export interface HttpClients {
  /** The same client for the same source. Throws a `UsageError` for a header or proxy that cannot be used. */
  clientFor(source: SourceConfig): HttpClient;
  /** How many requests were sent, retries and redirects included, robots.txt not. */
  requests(): number;
  /** The source of the jitter in waits. */
  random(): number;
  /** Ends what is under way, and closes connections and the browser. */
  close(): Promise<void>;
}

/** The clients of one run. Its sources share the pace of each host. */
export function createHttpClients(options: HttpClientsOptions): HttpClients {
  const { dataset, clock, env, emit, random = Math.random, budget = new Budget(clock) } = options;
  const life = scopeOf(options.signal ?? new AbortController().signal);
  const { redact, learnSecret } = createLearningRedactor(dataset.redact);
  const log: Log = (level, message) => emit({ type: 'log', level, message: redact(message) });
  const guardLink = createLinkGuard(options.resolve ?? systemResolver);
  const { localPacer = createLocalPacer(clock) } = options;
  const robotsCache: RobotsCache = new Map();
  const hosts = new Map<string, HostQueue>();
  const wires = new Map<string | undefined, Promise<Wire>>();
  const clients = new Map<SourceConfig, HttpClient>();
  let browser: Promise<Chromium> | undefined;
  let requests = 0;

  const chromium = () => {
    life.signal.throwIfAborted();
    browser ??= launchChromium(env);
    return browser;
  };

  const contextOf = (source: SourceConfig): ClientContext => ({
    source,
    clock,
    env,
    log,
    random,
    redact,
    learnSecret,
    guardLink,
    signal: life.signal,
    secrets: dataset,
    pacer: (source.http.pace === 'shared' && options.pacer) || localPacer,
    wire: () => getOrCreate(wires, source.http.impersonate, () => openWire(source)),
    hostOf: ({ host }) => getOrCreate(hosts, host, () => new HostQueue(host, clock, log)),
    checkBudget: () => budget.check(),
    admit: ({ host }, signal) => budget.admit(source, host, options.store?.sentRequests, signal),
    countRequest: () => void requests++,
  });

  return {
    clientFor: (source) =>
      getOrCreate(clients, source, () => createSourceClient(contextOf(source), robotsCache, chromium)),
    requests: () => requests,
    random,
    async close() {
      life.end(new Error('the HTTP clients are closed'));
      await Promise.allSettled([browser, ...wires.values()].map(async (opened) => (await opened)?.close()));
    },
  };
}

async function openWire({ http: { impersonate } }: SourceConfig): Promise<Wire> {
  if (impersonate) return createImpitWire(impersonate);
  return createUndiciWire();
}

function getOrCreate<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
