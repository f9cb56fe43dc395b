import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { Failure } from '../../core/failure.js';

export type Reach = 'public' | 'private' | 'loopback' | 'link-local';
export type Resolver = (hostname: string) => Promise<readonly string[]>;
/** Throws where the link may not be followed. True where the connection has to go to a public address. */
export type LinkGuard = (link: URL, foundAt: URL) => Promise<boolean>;

const RANGES = {
  'link-local': '169.254.0.0/16 fe80::/10',
  loopback: '127.0.0.0/8 0.0.0.0/8 ::/127',
  private:
    '10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 ' +
    '::/96 64:ff9b:1::/48 fc00::/7 fec0::/10 ff00::/8',
};

const LISTS = Object.entries(RANGES).map(([reach, ranges]) => {
  const list = new BlockList();
  for (const [network = '', bits] of ranges.split(' ').map((range) => range.split('/'))) {
    list.addSubnet(network, Number(bits), familyOf(network));
    // NAT64 carries IPv4 addresses inside IPv6 ones. BlockList knows of the ::ffff: form by itself.
    if (isIP(network) === 4) list.addSubnet(`64:ff9b::${network}`, 96 + Number(bits), 'ipv6');
  }
  return { reach: reach as Reach, list };
});

export function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

/** Without the brackets of an IPv6 address or the dot that may end a name. */
export const bareHostname = (url: URL): string => url.hostname.replace(/^\[|[\].]$/g, '');

/** Undefined for a name that has to be resolved first. */
export function reachOf(host: string): Reach | undefined {
  if (/(^|\.)localhost$/.test(host)) return 'loopback';
  if (!isIP(host)) return undefined;
  return LISTS.find(({ list }) => list.check(host, familyOf(host)))?.reach ?? 'public';
}

export const systemResolver: Resolver = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

export const notFollowed = (host: string, reach: Reach): Failure =>
  new Failure('failed', `a link to ${host} is not followed: it leads to a ${reach} address`);

export function checkScheme({ protocol }: URL): void {
  if (protocol === 'http:' || protocol === 'https:') return;
  throw new Failure('failed', `a ${protocol.slice(0, 20)} link is not followed: only http and https are`);
}

export function createLinkGuard(resolve: Resolver): LinkGuard {
  const resolved = new Map<string, Promise<Reach[]>>();
  const reachesOf = (url: URL): Promise<Reach[]> => {
    const host = bareHostname(url);
    const literal = reachOf(host);
    if (literal) return Promise.resolve([literal]);
    // Behind a proxy, public names often do not resolve here.
    const reaches =
      resolved.get(host) ??
      resolve(host).then(
        (addresses) => addresses.map((address) => reachOf(address) ?? 'public'),
        (): Reach[] => ['public'],
      );
    resolved.set(host, reaches);
    return reaches;
  };
  return async (link, foundAt) => {
    checkScheme(link);
    const [from, to] = await Promise.all([reachesOf(foundAt), reachesOf(link)]);
    const fromPublic = from.includes('public');
    if (link.origin === foundAt.origin) return from.every((reach) => reach === 'public');
    // Cloud machines hand out credentials at a link-local address, which no intranet source has reason to name.
    const refused = to.find((reach) =>
      fromPublic ? reach !== 'public' : reach === 'link-local' && !from.includes(reach),
    );
    if (refused) throw notFollowed(link.host, refused);
    return fromPublic;
  };
}
