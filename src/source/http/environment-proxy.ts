import { BlockList, isIP } from 'node:net';
import type { Environment } from '../../config/environment.js';
import { UsageError } from '../../core/errors.js';
import { bareHostname, familyOf, reachOf } from './addresses.js';

/** `place` names the setting. The URL is never quoted, as it may hold a password. */
export function parseProxy(text: string, place: string): URL {
  const url = URL.parse(text.includes('://') ? text.trim() : `http://${text.trim()}`);
  if (url?.hostname && ['http:', 'https:', 'socks5:'].includes(url.protocol)) return url;
  throw new UsageError(
    `${place} is not a proxy URL. Write it like http://user:password@host:3128; https:// and socks5:// also work.`,
  );
}

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give for a URL. Lower-case names win, as they do for curl. */
export function environmentProxy(url: URL, env: Environment): URL | undefined {
  const names = url.protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY'] : ['http_proxy', 'HTTP_PROXY'];
  const name = names.find((each) => env[each]?.trim());
  if (!name || reachOf(bareHostname(url)) === 'loopback') return undefined;
  const exceptions = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  return exceptions.some((entry) => covers(entry, url)) ? undefined : parseProxy(env[name] ?? '', name);
}

function covers(entry: string, url: URL): boolean {
  const host = bareHostname(url);
  if (entry === '*' || entry === host) return true;
  const [network = '', bits] = entry.split('/');
  if (bits && isIP(network) && isIP(host) && Number(bits) <= (isIP(network) === 4 ? 32 : 128) && /^\d+$/.test(bits)) {
    const range = new BlockList();
    range.addSubnet(network, Number(bits), familyOf(network));
    return range.check(host, familyOf(host));
  }
  const [, name = '', port] = /^(?:\*?\.)?\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  return name !== '' && (host === name || host.endsWith(`.${name}`));
}
