import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { createCodeSource } from './code/code-source.js';
import { createFileSource } from './file-source.js';
import { Budget, type SharedLimits } from './http/budget.js';
import { createHttpClients, type HttpClients, type HttpClientsOptions } from './http/clients.js';
import { createHttpSource } from './http-source.js';
import type { Source } from './source.js';

/** The sources of one run. They share the pace of each host. */
export interface Sources {
  /** Throws a `UsageError` for a config that cannot be used, such as a wrong header or proxy. */
  of(config: SourceConfig): Source;
  /** How many requests were sent, retries and redirects included. */
  requests(): number;
  /** Makes a worker keep to the limits of the run that it works for. */
  follow(limits: SharedLimits): void;
  /** Ends what is under way, and closes connections. */
  close(): Promise<void>;
}

/** `standIn` stands in for the network, as in a simulation. */
export function openSources(options: HttpClientsOptions & { dataset: DatasetConfig }, standIn?: HttpClients): Sources {
  const { dataset, emit, clock, signal, budget = new Budget(clock) } = options;
  const clients = standIn ?? createHttpClients({ ...options, budget });
  const sleep = (ms: number) => clock.sleep(ms, signal);
  return {
    of(source) {
      const endpoint = {
        dataset,
        source,
        client: clients.clientFor(source),
        emit,
        signal,
        sleep,
        random: clients.random,
      };
      if (source.fetch) return createCodeSource(endpoint, source.fetch, signal);
      return source.path ? createFileSource(endpoint, source.path) : createHttpSource(endpoint);
    },
    requests: () => clients.requests(),
    follow: (limits) => budget.follow(limits),
    close: () => clients.close(),
  };
}
