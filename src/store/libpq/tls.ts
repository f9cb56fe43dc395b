import { existsSync, readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, UsageError } from '../../core/errors.js';
import { type Keywords, userFile } from './parameters.js';

/** For each `sslmode`, whether the first and any second try use TLS. `no-verify` is the spelling of Node's driver. */
const TRIES = new Map([
  ['disable', [false]],
  ['allow', [false, true]],
  ['prefer', [true, false]],
  ['require', [true]],
  ['no-verify', [true]],
  ['verify-ca', [true]],
  ['verify-full', [true]],
]);

function optionsOf(mode: string, keywords: Keywords, env: NodeJS.ProcessEnv): ConnectionOptions {
  const read = (keyword: string, usualName: string) => {
    const file = keywords[keyword] ?? userFile(env, `.postgresql/${usualName}`, usualName);
    if (!keywords[keyword] && !existsSync(file)) return undefined;
    try {
      return readFileSync(file, 'utf8');
    } catch (error) {
      throw new UsageError(`The database's ${keyword} cannot be read: ${messageOf(error)}.`);
    }
  };
  const ca = keywords.sslrootcert === 'system' || mode === 'no-verify' ? undefined : read('sslrootcert', 'root.crt');
  if (mode === 'verify-ca' && ca === undefined) {
    throw new UsageError('sslmode=verify-ca needs a root certificate. Add sslrootcert=FILE to the database URL.');
  }
  const cert = read('sslcert', 'postgresql.crt');
  return {
    ca,
    crl: ca && read('sslcrl', 'root.crl'),
    cert,
    key: cert && read('sslkey', 'postgresql.key'),
    passphrase: keywords.sslpassword,
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}

/** The driver's `ssl` for each try at a host over TCP, in order. */
export function tlsTries(keywords: Keywords, env: NodeJS.ProcessEnv): (ConnectionOptions | false)[] {
  const trustsSystem = keywords.sslrootcert === 'system';
  const mode = keywords.sslmode ?? (trustsSystem ? 'verify-full' : 'prefer');
  const tries = TRIES.get(mode);
  if (!tries) {
    throw new UsageError("The database's sslmode must be disable, allow, prefer, require, verify-ca or verify-full.");
  }
  if (trustsSystem && mode !== 'verify-full') throw new UsageError('sslrootcert=system needs sslmode=verify-full.');
  const needsTls = keywords.channel_binding === 'require' || keywords.sslnegotiation === 'direct';
  if (needsTls && mode === 'disable') {
    throw new UsageError('sslmode=disable cannot go with channel_binding=require or sslnegotiation=direct.');
  }
  return tries.filter((usesTls) => usesTls || !needsTls).map((usesTls) => usesTls && optionsOf(mode, keywords, env));
}
