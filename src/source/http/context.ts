import type { SourceConfig } from '../../config/dataset.js';
import type { Secrets } from '../../config/dataset-secrets.js';
import type { Environment } from '../../config/environment.js';
import type { Clock } from '../../core/clock.js';
import type { LinkGuard } from './addresses.js';
import type { HostQueue, Log } from './host.js';
import type { Pacer } from './pacer.js';
import type { Wire } from './wire.js';

/** What the layers of one source's client work with. All but `source`, `pacer` and `wire` is shared among sources. */
export interface ClientContext {
  readonly source: SourceConfig;
  readonly pacer: Pacer;
  wire(): Promise<Wire>;
  readonly clock: Clock;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly log: Log;
  readonly guardLink: LinkGuard;
  random(): number;
  hostOf(url: URL): HostQueue;
  countRequest(): void;
  /** Throws a `BudgetSpent` if it is already known that no request can be sent. */
  checkBudget(): void;
  /** Counts a request against the budget and its host's quota, or throws a `BudgetSpent`. */
  admit(url: URL, signal: AbortSignal): Promise<void>;
  /** Takes out the config's secrets and those learned since. */
  redact(text: string): string;
  /** Adds a token or cookie that a server gave out to what `redact` takes out. */
  learnSecret(value: string): void;
  /** The config's own secrets. */
  readonly secrets: Secrets;
}
