import { randomUUID } from 'node:crypto';
import type { SourceConfig } from '../../config/dataset.js';
import { BudgetSpent, type ReachedLimit } from '../../core/budget-spent.js';
import type { Clock } from '../../core/clock.js';
import { DAY, MINUTE } from '../../core/duration.js';
import type { Quota, QuotaUse, SentRequests } from '../../core/sent-requests.js';

/** A quota with a period up to this is waited for. A longer one ends the run. */
const LONGEST_AWAITED_PERIOD = 15 * MINUTE;
/** Added to a wait for a quota, since a request arrives a little after it is counted. */
const TRAVEL_TIME = 100;
/** How long a request is taken to last before any has been timed. */
const FIRST_GUESS = 50;

/** What a distributed run has left, as its workers get it. They count their requests in the database, under `key`. */
export interface SharedLimits {
  readonly key: string;
  readonly requests: number | null;
  readonly deadline: number | null;
}

/** The quota of a source, if it is one that ends a run. */
const longQuotaOf = ({ http: { quota } }: SourceConfig): Quota | undefined =>
  quota && quota.per > LONGEST_AWAITED_PERIOD ? quota : undefined;

/** What one command may send: `--max-requests`, `--max-time` and each host's `http.quota`. Every request passes `admit`. */
export class Budget {
  sent = 0;
  #firstSentAt: number | undefined;
  #shared: SharedLimits | undefined;
  #followed: SharedLimits | undefined;
  readonly #quotaUse = new Map<SourceConfig, QuotaUse>();

  constructor(
    private readonly clock: Clock,
    readonly maxRequests = Infinity,
    readonly deadline = Infinity,
  ) {}

  /** The requests that a source can still be sent. Time counts as the requests that fit into it. */
  left(source: SourceConfig): number {
    return Math.max(0, Math.min(...Object.values(this.#leftByLimit(source))));
  }

  /** Nothing has been spent, so no later run will have more. */
  isWhole(source: SourceConfig): boolean {
    return this.sent === 0 && !this.#quotaUse.get(source)?.used;
  }

  /** The limit that leaves a source the fewest requests. */
  nearestLimit(source: SourceConfig): ReachedLimit {
    const { quota, requests, time } = this.#leftByLimit(source);
    if (quota <= Math.min(requests, time)) return { limit: 'quota', comeBack: this.#quotaUse.get(source)?.wholeAt };
    return { limit: requests <= time ? 'max_requests' : 'max_time' };
  }

  /** Looks up what earlier runs and other processes have left of a source's quota. */
  async readQuota(source: SourceConfig, counts: SentRequests | undefined): Promise<void> {
    const quota = longQuotaOf(source);
    const host = quota && URL.parse(source.url_template ?? '')?.host;
    if (quota && host && counts) this.#quotaUse.set(source, await counts.read(host, quota));
  }

  /** Throws if `--max-requests` or `--max-time` allows no further request. */
  check(): void {
    if (this.sent >= this.maxRequests) throw new BudgetSpent({ limit: 'max_requests' });
    if (this.clock.now() >= (this.#followed?.deadline ?? this.deadline)) throw new BudgetSpent({ limit: 'max_time' });
  }

  /** Counts a request that is about to be sent, or throws a `BudgetSpent`. */
  async admit(
    source: SourceConfig,
    host: string,
    counts: SentRequests | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    this.check();
    // Counted before anything is awaited, so that requests side by side cannot all take the last one.
    this.#count(1);
    try {
      const shared = this.#followed ?? this.#shared;
      if (counts && shared && shared.requests !== null) {
        const { used } = await counts.take(shared.key, { requests: shared.requests, per: 30 * DAY });
        if (used >= shared.requests) throw new BudgetSpent({ limit: 'max_requests' });
      }
      if (counts && source.http.quota) await this.#takeFromQuota(source, source.http.quota, host, counts, signal);
    } catch (error) {
      this.sent--;
      throw error;
    }
  }

  /** From here on, requests count against what is left together with those of workers. */
  share(): SharedLimits {
    const orNull = (limit: number) => (Number.isFinite(limit) ? limit : null);
    this.#shared ??= {
      key: randomUUID(),
      requests: orNull(this.maxRequests - this.sent),
      deadline: orNull(this.deadline),
    };
    return this.#shared;
  }

  /** Makes a worker keep to the limits of the run that it works for. */
  follow(limits: SharedLimits): void {
    this.#followed = limits;
  }

  /** Notes requests that workers have sent. */
  addSent(source: SourceConfig, requests: number): void {
    this.#count(requests);
    const use = this.#quotaUse.get(source);
    const wholeAt = this.clock.now() + (source.http.quota?.per ?? 0);
    if (use && requests > 0) this.#quotaUse.set(source, { ...use, used: use.used + requests, wholeAt });
  }

  #count(requests: number): void {
    this.#firstSentAt ??= this.clock.now();
    this.sent += requests;
  }

  async #takeFromQuota(source: SourceConfig, quota: Quota, host: string, counts: SentRequests, signal: AbortSignal) {
    for (;;) {
      const use = await counts.take(host, quota);
      const isTaken = use.used < quota.requests;
      if (longQuotaOf(source)) {
        const after = { ...use, used: use.used + 1, wholeAt: this.clock.now() + quota.per };
        this.#quotaUse.set(source, isTaken ? after : use);
        if (!isTaken) throw new BudgetSpent({ limit: 'quota', comeBack: use.wholeAt });
      }
      if (isTaken) return;
      await this.clock.sleep(Math.max(0, use.nextAt - this.clock.now()) + TRAVEL_TIME, signal);
    }
  }

  #leftByLimit(source: SourceConfig): Record<'quota' | 'requests' | 'time', number> {
    const now = this.clock.now();
    // The checks that prove a window are sent one at a time, so the estimate does not count on concurrency.
    const measured = ((now - (this.#firstSentAt ?? now)) / Math.max(1, this.sent)) * source.http.concurrency;
    const each = Math.max(1, source.http.delay, this.sent > 1 ? measured : FIRST_GUESS);
    return {
      quota: (longQuotaOf(source)?.requests ?? Infinity) - (this.#quotaUse.get(source)?.used ?? 0),
      requests: this.maxRequests - this.sent,
      time: Math.ceil((this.deadline - now) / each),
    };
  }
}
