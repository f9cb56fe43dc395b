import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { userInfo } from 'node:os';
import type { PoolConfig } from 'pg';
import { UsageError } from '../../core/errors.js';
import { type Keywords, passwordIn, userFile } from './parameters.js';
import { tlsTries } from './tls.js';

export interface ServerHost {
  /** Where it is, with no password. */
  readonly label: string;
  /** With and without TLS, in the order to try them. */
  readonly tries: readonly PoolConfig[];
}

const SOCKET_DIRECTORY = process.platform === 'linux' ? '/var/run/postgresql' : '/tmp';
const CONNECT_SECONDS = 20;
/** The driver reads these from a URL, though libpq does not. */
const DRIVER_TIMEOUTS = ['statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'query_timeout'];

function portOf(text: string | undefined): number {
  const port = Number(text || 5432);
  if (Number.isInteger(port) && port > 0 && port < 65536) return port;
  throw new UsageError("The database's port must be a number from 1 to 65535.");
}

function sharedConfig(keywords: Keywords) {
  const user = keywords.user ?? userInfo().username;
  const seconds = Number(keywords.connect_timeout ?? CONNECT_SECONDS);
  if (Number.isNaN(seconds)) throw new UsageError("The database's connect_timeout must be a number of seconds.");
  return {
    ...Object.fromEntries(DRIVER_TIMEOUTS.map((name) => [name, keywords[name] && Number(keywords[name])])),
    user,
    database: keywords.dbname ?? user,
    options: keywords.options,
    application_name: keywords.application_name ?? keywords.fallback_application_name ?? 'backfill',
    connectionTimeoutMillis: Math.max(seconds, 0) * 1000,
    enableChannelBinding: keywords.channel_binding === 'require',
  };
}

/** The driver's config for each host that the keywords name, in order. */
export function hostsOf(keywords: Keywords, env: NodeJS.ProcessEnv): ServerHost[] {
  const shared = sharedConfig(keywords);
  const [addresses = [], ports = []] = [keywords.hostaddr?.split(','), keywords.port?.split(',')];
  const names = keywords.host?.split(',') ?? (addresses.length > 0 ? addresses : ['']);
  const passfile = keywords.passfile ?? userFile(env, '.pgpass', 'pgpass.conf');

  function hostAt(name: string, port: number, address = name): ServerHost {
    const password = () => {
      const wanted = [name === SOCKET_DIRECTORY ? 'localhost' : name, String(port), shared.database, shared.user];
      const found = keywords.password ?? passwordIn(passfile, wanted);
      if (found) return found;
      throw new Error(`it asks for a password, and none is in the URL, PGPASSWORD or a private ${passfile}`);
    };
    const tries = (address.startsWith('/') ? [false as const] : tlsTries(keywords, env)).map((ssl) => ({
      ...shared,
      host: address,
      port,
      password,
      ssl: ssl && { ...ssl, ...(isIP(name) ? {} : { servername: name }) },
      sslnegotiation: ssl && keywords.sslnegotiation === 'direct' ? ('direct' as const) : ('postgres' as const),
    }));
    return { label: `postgres://${isIP(name) === 6 ? `[${name}]` : name}:${port}/${shared.database}`, tries };
  }

  return names.flatMap((name, index) => {
    const port = portOf(ports[ports.length === 1 ? 0 : index]);
    const address = addresses[index] || undefined;
    if (name || address) return hostAt(name || (address ?? ''), port, address);
    const sockets = existsSync(`${SOCKET_DIRECTORY}/.s.PGSQL.${port}`) ? [SOCKET_DIRECTORY] : [];
    return [...sockets, 'localhost'].map((each) => hostAt(each, port));
  });
}
