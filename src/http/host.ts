import type { HttpOptions } from '../config/schema.js';
import type { Clock } from '../model/clock.js';
import { formatDuration, MINUTE, SECOND } from '../model/duration.js';
import { Failure } from '../model/failure.js';
import { abortable, scopeOf } from './abortable.js';
import type { Log } from './context.js';
import type { NotYet, Pacer, Turn } from './pacer.js';
import { createSlots } from './slots.js';

const LONGEST_WAIT = 15 * MINUTE;
const WAIT_WORTH_TELLING = 5 * SECOND;
const FIRST_SLOW_DELAY = 100;
/** What is left of a slow-down after each good answer. */
const RECOVERY = 0.9;

export interface Asker {
  readonly http: HttpOptions;
  readonly pacer: Pacer;
  /** For the log. */
  readonly label: string;
  /** Neither waits for `delay` nor makes the next request wait for it. */
  readonly unpaced: boolean;
  readonly signal: AbortSignal;
}

/** The queue in front of one host, and what this process has learned of the pace it wants. */
export class Host {
  crawlDelay = 0;
  /** Slow-downs since the last good answer. */
  throttles = 0;
  /** Slow-downs in all. Requests that were under way together, and so saw the same count, cause only one. */
  slowDowns = 0;
  /** When the last request went out. A delay that has grown since then counts from there. */
  lastSentAt = -Infinity;
  #slowDelay = 0;
  /** The pacer knows it too, but only the one of the source that was told, and only after a round trip. */
  #heldUntil = -Infinity;
  #changes = 0;
  #wake = () => {};
  readonly #inLine = createSlots(1);

  constructor(
    readonly name: string,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  takeTurn(asker: Asker): Promise<Turn> {
    return this.#inLine(async () => {
      for (;;) {
        asker.signal.throwIfAborted();
        const changes = this.#changes;
        const answer = await this.#ask(asker);
        if ('release' in answer) return { ...answer, release: () => answer.release().finally(() => this.#changed()) };
        if (changes === this.#changes) await this.#wait(answer, asker);
      }
    });
  }

  /** Holds back every request. Throws where the wait is too long to sit out. */
  async hold(pacer: Pacer, wait: number, status: number): Promise<void> {
    const until = this.clock.now() + wait;
    this.#heldUntil = Math.max(this.#heldUntil, until);
    await pacer.hold(this.name, until);
    if (wait <= LONGEST_WAIT) return;
    this.#changed();
    throw this.#comeBack(until, status);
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
    return Math.max(http.delay, this.crawlDelay, this.#slowDelay);
  }

  async #ask({ http, pacer, unpaced }: Asker): Promise<Turn | NotYet> {
    if (this.clock.now() < this.#heldUntil) return { askAgainAt: this.#heldUntil, because: 'held' };
    const delay = unpaced ? 0 : this.#delayFor(http);
    const due = this.lastSentAt + delay;
    if (this.clock.now() < due) return { askAgainAt: due, because: 'delay' };
    return pacer.take(this.name, { delay, concurrency: http.concurrency });
  }

  async #wait({ askAgainAt, because }: NotYet, { http, label, signal }: Asker): Promise<void> {
    const wait = Math.max(0, askAgainAt - this.clock.now());
    if (because !== 'concurrency') {
      if (wait > Math.max(LONGEST_WAIT, because === 'delay' ? http.delay : 0)) throw this.#comeBack(askAgainAt);
      const asked = because === 'held' ? `, as ${this.name} asked` : '';
      const level = asked && wait >= WAIT_WORTH_TELLING ? 'info' : 'debug';
      this.log(level, `waiting ${formatDuration(wait)} before ${label}${asked}`);
    }
    const nap = scopeOf(signal);
    // A released turn shortens no delay and no hold, so only a wait for concurrency ends with it.
    const woken = new Promise<void>((wake) => {
      if (because === 'concurrency') this.#wake = wake;
    });
    const ends = wait === Infinity ? [woken] : [woken, this.clock.sleep(wait, nap.signal)];
    await abortable(Promise.race(ends), signal).finally(nap.end);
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
