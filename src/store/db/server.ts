import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { CannotRunError } from '../../core/errors.js';
import { hostsOf } from '../libpq/hosts.js';
import { keywordsOf } from '../libpq/parameters.js';
import { type Backend, ConnectionLost, createPool, reasonOf } from './backend.js';

const POOL = { max: 6, keepAlive: true, keepAliveInitialDelayMillis: 30_000, allowExitOnIdle: true };
const NO_TLS = /does not support SSL/;

/** Failures that trying again cannot mend, each with what can. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [
    /statement pooling/,
    'This pooler allows no transactions. Use one in transaction or session mode, or connect directly.',
  ],
  [
    /unsupported startup parameter/i,
    'This pooler does not pass that parameter on. Take it out of the URL or PGOPTIONS, or connect directly.',
  ],
  [/certificate/i, "Check the URL's host, sslmode and sslrootcert, and any sslcert and sslkey."],
  [NO_TLS, 'Turn on TLS in the server, or change sslmode in the URL.'],
];

const isNetworkFailure = (error: unknown): boolean =>
  error instanceof AggregateError || (error instanceof Error && ('syscall' in error || /timeout/.test(error.message)));

/** A wrong password or name stays wrong; a server that is full or restarting does not. */
const mayPass = (error: unknown): boolean =>
  error instanceof pg.DatabaseError
    ? !/^(28|3D|42)/.test(error.code ?? '')
    : isNetworkFailure(error) || /terminated|not queryable|disconnected|establishing|closed?\b/i.test(reasonOf(error));

function unreachable(label: string, causes: readonly unknown[]): Error {
  const reason = [...new Set(causes.map(reasonOf))].join('; ');
  const advice = ADVICE.find(([pattern]) => pattern.test(reason))?.[1];
  return new (!advice && causes.every(mayPass) ? ConnectionLost : CannotRunError)(
    `Cannot reach the database at ${label}: ${reason}. ${advice ?? 'Check that it is running, and the URL in --database or BACKFILL_DATABASE_URL.'}`,
  );
}

/** Connects once, and throws if the server is not of the kind that `target_session_attrs` asks for. */
async function checkSession(pool: pg.Pool, wanted = 'any'): Promise<void> {
  if (wanted === 'any' || wanted === 'prefer-standby') return (await pool.connect()).release();
  const { rows } = await pool.query<{ kinds: string[] }>(`
    select array[case when pg_is_in_recovery() then 'standby' else 'primary' end,
      case current_setting('transaction_read_only') when 'on' then 'read-only' else 'read-write' end] as kinds`);
  if (!rows[0]?.kinds.includes(wanted)) throw new Error(`it is not ${wanted}, which target_session_attrs asks for`);
}

const backendOf = (pool: pg.Pool, label: string): Backend => ({
  kind: 'server',
  label,
  pool,
  copy: (client, target, chunks) => pipeline(chunks, client.query(copyFrom(`copy ${target} from stdin binary`))),
  unreachable: (cause) => unreachable(label, [cause]),
  close: () => pool.end(),
});

/** Tries the URL's hosts, with and without TLS, as libpq does. Every later connection is made like the first that works. */
export async function openServer(url: string, env = process.env): Promise<Backend> {
  const keywords = keywordsOf(url, env);
  const hosts = hostsOf(keywords, env);
  const failures: unknown[] = [];
  for (const { label, tries } of hosts) {
    for (const config of tries) {
      const pool = createPool({ ...config, ...POOL });
      try {
        await checkSession(pool, keywords.target_session_attrs);
        return backendOf(pool, label);
      } catch (error) {
        await pool.end();
        if (tries.length === 1 || !NO_TLS.test(reasonOf(error))) failures.push(error);
        if (isNetworkFailure(error) && (error as NodeJS.ErrnoException).code !== 'ECONNRESET') break;
        // A password that was refused is not sent again, perhaps in the clear.
        if (error instanceof pg.DatabaseError && error.code === '28P01') break;
      }
    }
  }
  throw unreachable(hosts.map(({ label }) => label).join(' or '), failures);
}
