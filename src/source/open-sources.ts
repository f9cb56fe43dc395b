import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { addDetails } from './details.js';
import type { HttpClientsOptions } from './http/clients.js';
import { createHttpClients } from './http/clients.js';
import type { Source } from './source.js';
import { fetchTotal } from './total.js';

/** The sources of one run. They share the pace of each host. */
export interface Sources {
  /** Throws a `UsageError` for a config that cannot be used, such as a wrong header or proxy. */
  of(config: SourceConfig): Source;
  /** How many requests were sent, retries and redirects included. */
  requests(): number;
  /** Ends what is under way, and closes connections. */
  close(): Promise<void>;
}

export function openSources(options: HttpClientsOptions & { dataset: DatasetConfig }): Sources {
  const { dataset, emit, clock, signal } = options;
  const clients = createHttpClients(options);
  const of = (source: SourceConfig): Source => {
    const target = {
      dataset,
      source,
      client: clients.clientFor(source),
      emit,
      sleep: (ms: number) => clock.sleep(ms, signal),
    };
    return {
      ...target,
      fetch: undefined as never,
      count: ({ span, partition }) => fetchTotal({ ...target, partition }, span),
      addDetails: (partition, rows) => addDetails({ ...target, partition }, rows),
    };
  };
  return { of, requests: clients.requests, close: clients.close };
}
