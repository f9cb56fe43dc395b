import { formatDuration, MINUTE } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import type { ClientContext } from './context.js';
import { parseProxy } from './environment-proxy.js';

const REST = 5 * MINUTE;
/** When every proxy is refused, the request may be at fault. So a proxy rests only after this many refusals in a row. */
const MOST_STRIKES = 3;

export interface PooledProxy {
  readonly url: URL;
  restsUntil: number;
  strikes: number;
  lastFailure?: Failure;
}

export interface ProxyPool {
  /** The next member in turn that is neither resting nor among `tried`. Throws when all are resting. */
  next(tried: ReadonlyMap<PooledProxy, Failure>): PooledProxy | undefined;
  /** `member` got the answer that those of `tried` did not, so the fault was theirs. */
  worked(member: PooledProxy, tried: ReadonlyMap<PooledProxy, Failure>): void;
  /** Counts a failure that may not be the member's fault. After two it rests, if another member is in good order. */
  suspect(member: PooledProxy, failure: Failure): void;
  /** All of `tried` were blocked. */
  strike(tried: ReadonlyMap<PooledProxy, Failure>): void;
}

export function exhausted(last: Failure | undefined): Failure {
  const message = `no proxy of http.proxies is left: all are dead or blocked. The last: ${last?.message}`;
  return new Failure(last?.kind === 'blocked' ? 'blocked' : 'failed', message, { halts: true });
}

export function createProxyPool({ source, clock, log }: ClientContext): ProxyPool | undefined {
  const written = source.http.proxies ?? [];
  if (written.length === 0) return undefined;
  const place = `Source "${source.name}", http.proxies`;
  const members = written.flatMap((text, index): PooledProxy[] =>
    text.trim() ? [{ url: parseProxy(text, `${place}[${index}]`), restsUntil: -Infinity, strikes: 0 }] : [],
  );
  if (members.length === 0)
    throw new UsageError(`${place}: every entry is empty. Set one, or take the key out to connect directly.`);

  const isAwake = (member: PooledProxy) => member.restsUntil <= clock.now();
  const rest = (member: PooledProxy, failure: Failure) => {
    if (isAwake(member))
      log('info', `resting the proxy ${member.url.host} for ${formatDuration(REST)}: ${failure.message}`);
    Object.assign(member, { restsUntil: clock.now() + REST, strikes: 0, lastFailure: failure });
  };
  return {
    next(tried) {
      if (!members.some(isAwake)) throw exhausted(members.at(-1)?.lastFailure);
      const member = members.find((each) => isAwake(each) && !tried.has(each));
      if (member) members.push(...members.splice(members.indexOf(member), 1));
      return member;
    },
    worked(member, tried) {
      Object.assign(member, { restsUntil: -Infinity, strikes: 0 });
      for (const [other, failure] of tried) if (other !== member) rest(other, failure);
    },
    suspect(member, failure) {
      const hasStandIn = members.some((other) => other !== member && isAwake(other) && other.strikes === 0);
      if (++member.strikes > 1 && hasStandIn) rest(member, failure);
    },
    strike(tried) {
      for (const [member, failure] of tried) if (++member.strikes >= MOST_STRIKES) rest(member, failure);
    },
  };
}
