// Reads a connection URL as libpq does. The driver's own reader takes one host, and knows few of the parameters.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unescape as decode } from 'node:querystring';
import { UsageError } from '../../core/errors.js';

/** By libpq's keywords. `host`, `hostaddr` and `port` are lists with commas. */
export type Keywords = Readonly<Record<string, string | undefined>>;

const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  channel_binding: 'PGCHANNELBINDING',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcrl: 'PGSSLCRL',
};

/** Credentials, hosts, database and parameters. The credentials end at the last @ before a path or a parameter. */
const PARTS = /^[a-z]+:\/\/(?:((?:(?!\?\w+=)[^/])*)@)?([^/?]*)(?:\/([^?@]*))?(?:\?(.*))?$/is;
const HOST = /^(?:\[([^\]]+)\]|([^:]*))(?::(\d*))?$/;

/** Messages here never quote the URL, since any part of it may be a piece of the password. */
function unreadable(): never {
  throw new UsageError(
    'The database URL cannot be read. Write it like postgres://user:password@host:5432/name, with any / @ or % in the password percent-encoded.',
  );
}

const stated = (entries: readonly (readonly [string, string | undefined])[]): Keywords =>
  Object.fromEntries(entries.filter(([, value]) => value));

function readParameter(pair: string): [string, string] {
  const [, name = '', value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? unreadable();
  if (name === 'ssl') return ['sslmode', /^(0|false)$/.test(value) ? 'disable' : 'require'];
  // A + stands for itself, except where it shows that the options were encoded as a form is.
  return [decode(name), decode(name === 'options' && value.includes('-c+') ? value.replaceAll('+', ' ') : value)];
}

function readUrl(url: string): Keywords {
  const [, credentials = '', places = '', dbname = '', query = ''] = PARTS.exec(url) ?? unreadable();
  const [user = '', ...password] = credentials.split(':');
  const hosts = places.split(',').map((place) => HOST.exec(place) ?? unreadable());
  const parameters = query.split('&').filter(Boolean);
  return stated([
    ['user', decode(user)],
    ['password', decode(password.join(':'))],
    ['host', hosts.map(([, address, name]) => decode(address ?? name ?? '')).join()],
    ['port', hosts.some(([, , , port]) => port) ? hosts.map(([, , , port]) => port).join() : ''],
    ['dbname', decode(dbname)],
    // `sslmode` overrides `ssl`, whichever comes first in the URL.
    ...parameters.filter((pair) => pair.startsWith('ssl=')).map(readParameter),
    ...parameters.filter((pair) => !pair.startsWith('ssl=')).map(readParameter),
  ]);
}

/** Where libpq looks for one of the user's files. */
export const userFile = (env: NodeJS.ProcessEnv, onUnix: string, onWindows: string): string =>
  process.platform === 'win32' ? join(env.APPDATA ?? '', 'postgresql', onWindows) : join(env.HOME ?? homedir(), onUnix);

const linesOf = (file: string): string[] => (existsSync(file) ? readFileSync(file, 'utf8').split(/\r?\n/) : []);

function readService(name: string, env: NodeJS.ProcessEnv): Keywords {
  const file = env.PGSERVICEFILE || userFile(env, '.pg_service.conf', '.pg_service.conf');
  const lines = linesOf(file).map((line) => line.trim());
  const start = lines.indexOf(`[${name}]`);
  if (start < 0) throw new UsageError(`The database service "${name}" is not in ${file}.`);
  const end = lines.findIndex((line, index) => index > start && line.startsWith('['));
  const settings = lines.slice(start + 1, end < 0 ? undefined : end).map((line) => /^(\w+)=(.*)$/.exec(line) ?? []);
  return stated(settings.map(([, keyword = '', value]) => [keyword, value]));
}

/** Each parameter comes from the URL, else from the service file that it names, else from the environment. */
export function keywordsOf(url: string, env: NodeJS.ProcessEnv): Keywords {
  const own = readUrl(url);
  const service = own.service ?? env.PGSERVICE;
  const variables = stated(Object.entries(VARIABLES).map(([keyword, name]) => [keyword, env[name]]));
  return { ...variables, ...(service ? readService(service, env) : {}), ...own };
}

/** `wanted` is the host, port, database and user. As in libpq, a file that others can read is not used. */
export function passwordIn(file: string, wanted: readonly string[]): string | undefined {
  const mode = statSync(file, { throwIfNoEntry: false })?.mode ?? 0;
  if (process.platform !== 'win32' && mode & 0o077) return undefined;
  const plain = (field = '') => field.replace(/\\(.)/g, '$1');
  const entries = linesOf(file).map((line) => line.match(/(?:\\.|[^:\\])+/g) ?? []);
  const entry = entries.find((fields) => wanted.every((each, at) => fields[at] === '*' || plain(fields[at]) === each));
  return entry && plain(entry[4]);
}
