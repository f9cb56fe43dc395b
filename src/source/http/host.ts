import pLimit from 'p-limit';
import type { HttpOptions } from '../../config/schema.js';
import type { Clock } from '../../core/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../core/duration.js';
import { Failure } from '../../core/failure.js';
import { abortable, scopeOf } from './abortable.js';
import type { NotYet, Pacer, Turn } from './pacer.js';

const LONGEST_WAIT = 15 * MINUTE;
const SHORTEST_LOGGED_WAIT = 5 * SECOND;
const FIRST_SLOW_DELAY = 100;
/** After each good answer, the extra delay from throttling shrinks by this factor. */
const RECOVERY = 0.9;

export type Log = (level: 'info' | 'debug', message: string) => void;

export interface HostTurnRequest {
  readonly http: HttpOptions;
  readonly pacer: Pacer;
  /** For the log. */
  readonly label: string;
  /** The request neither waits for `delay` nor makes the next one wait. Used for robots.txt. */
  readonly unpaced: boolean;
  readonly signal: AbortSignal;
}

/** The queue in front of one host, and what this process has learned of the pace it wants. */
export class HostQueue {
  /** From robots.txt. */
  crawlDelay = 0;
  /** From `RateLimit-Policy`. */
  policyDelay = 0;
  /** Slow-downs since the last good answer. */
  throttles = 0;
  /** Slow-downs in all. A request notes it when sent, so that requests throttled together slow the host only once. */
  slowDowns = 0;
  /** When the last request went out. A delay that has grown since then counts from there. */
  lastSentAt = -Infinity;
  #slowDelay = 0;
  /** Kept here as well as in the pacer, as sources may use different pacers, and a shared one is slow to answer. */
  #heldUntil = -Infinity;
  #changes = 0;
  #wake = () => {};
  readonly #queue = pLimit(1);

  constructor(
    readonly name: string,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  takeTurn(request: HostTurnRequest): Promise<Turn> {
    return this.#queue(async () => {
      for (;;) {
        request.signal.throwIfAborted();
        const changes = this.#changes;
        const answer = await this.#ask(request);
        if ('release' in answer) return { ...answer, release: () => answer.release().finally(() => this.#changed()) };
        if (changes === this.#changes) await this.#wait(answer, request);
      }
    });
  }

  /** Holds back every request to the host. */
  async hold(pacer: Pacer, wait: number): Promise<void> {
    const until = this.clock.now() + wait;
    this.#heldUntil = Math.max(this.#heldUntil, until);
    await pacer.hold(this.name, until);
    if (wait > LONGEST_WAIT) this.#changed();
  }

  /** Like `hold`, but throws where the wait is too long for the failed request to be tried again in this run. */
  async holdAfterError(pacer: Pacer, wait: number, status: number): Promise<void> {
    const until = this.clock.now() + wait;
    await this.hold(pacer, wait);
    if (wait > LONGEST_WAIT) throw this.#comeBack(until, status);
  }

  slowDown(http: HttpOptions, slowDownsWhenSent: number): void {
    if (slowDownsWhenSent !== this.slowDowns) return;
    this.slowDowns++;
    this.throttles++;
    const slowest = Math.max(SECOND, 4 * http.delay, Math.min(30 * http.backoff, MINUTE));
    this.#slowDelay = Math.min(slowest, Math.max(FIRST_SLOW_DELAY, 2 * this.#delayFor(http)));
    this.log('debug', `slowing down to one request in ${formatDuration(this.#delayFor(http))} at ${this.name}`);
  }

  recover(): void {
    this.throttles = 0;
    this.#slowDelay = this.#slowDelay < FIRST_SLOW_DELAY / 10 ? 0 : Math.floor(this.#slowDelay * RECOVERY);
  }

  #delayFor(http: HttpOptions): number {
    return Math.max(http.delay, this.crawlDelay, this.policyDelay, this.#slowDelay);
  }

  async #ask({ http, pacer, unpaced }: HostTurnRequest): Promise<Turn | NotYet> {
    if (this.clock.now() < this.#heldUntil) return { askAgainAt: this.#heldUntil, because: 'held' };
    const delay = unpaced ? 0 : this.#delayFor(http);
    const due = this.lastSentAt + delay;
    if (this.clock.now() < due) return { askAgainAt: due, because: 'delay' };
    return pacer.take(this.name, { delay, concurrency: http.concurrency });
  }

  async #wait({ askAgainAt, because }: NotYet, { http, label, signal }: HostTurnRequest): Promise<void> {
    const wait = Math.max(0, askAgainAt - this.clock.now());
    if (because !== 'concurrency') {
      if (wait > Math.max(LONGEST_WAIT, because === 'delay' ? http.delay : 0)) throw this.#comeBack(askAgainAt);
      const asked = because === 'held' ? `, as ${this.name} asked` : '';
      const level = asked && wait >= SHORTEST_LOGGED_WAIT ? 'info' : 'debug';
      this.log(level, `waiting ${formatDuration(wait)} before ${label}${asked}`);
    }
    // A released turn shortens no delay and no hold, so only a wait for concurrency ends with it.
    const woken = new Promise<void>((wake) => {
      if (because === 'concurrency') this.#wake = wake;
    });
    if (wait === Infinity) return abortable(woken, signal);
    const sleep = scopeOf(signal);
    await abortable(Promise.race([woken, this.clock.sleep(wait, sleep.signal)]), signal).finally(sleep.end);
  }

  #changed(): void {
    this.#changes++;
    this.#wake();
  }

  #comeBack(until: number, status?: number): Failure {
    const when = new Date(Math.ceil(until / SECOND) * SECOND).toISOString().replace('.000', '');
    const message = `${this.name} asks for a wait of ${formatDuration(until - this.clock.now())}. Come back after ${when}`;
    return new Failure('failed', status ? `HTTP ${status}: ${message}` : message, { halts: true });
  }
}
