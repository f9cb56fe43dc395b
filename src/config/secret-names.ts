// What counts as a secret, for a parameter, a header, a field of a body and an environment variable alike.

import { memoize } from '../core/memoize.js';

/** Names that are used for credentials and for nothing else. */
const CREDENTIAL_NAME =
  /(?:^|_)(?:(?:[a-z]*api|access|app|auth|user|consumer|subscription|registration|service|license|private|secret|security|session|refresh|bearer|oauth|ws)_?(?:key|token)|secret|pass(?:word|wd|code)|pwd|authorization|jwt)$/;
/** Names that are often used for credentials. */
const SECRET_NAME =
  /(?:^|_)(?:(?:api|access|app|auth|user)?(?:key|token)|secret|pass(?:word|wd|code)?|pwd|sig(?:nature)?|auth(?:orization|entication)?|jwt|bearer|credentials?|cookies?|hmac|app_?id|client_?id|[a-z]*[cx]srf[a-z]*|[a-z]*sess(?:ion)?_?id)(?:_|$)/;
/** Names that count as secret only with a random-looking value, since `session` may as well be a parliament's. */
const SECRET_IF_RANDOM = /(?:^|_)(?:session|sid|nonce|ticket|code|hash)$/;
/** Names that look secret but hold a cursor, a field name or the id of what is asked for. */
const ORDINARY_NAME =
  /(?:^|_)(?:(?:page|paging|pagination|next|continuation|resumption)_?(?:token|key)|(?:sort|order|group|facet|partition|dataset|taxon|species|series|project|issue|record|item|category)_?key|key_words?|cursor)$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** The address of a token on a blockchain. */
const CONTRACT = /^0x[\da-f]{40}$/i;
const RANDOM_LENGTH = 16;
const MOST_NAMES = 1000;

export const JWT = /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/;

const wordsOf = memoize(
  (name: string) =>
    name
      .replace(/([a-z\d])([A-Z])/g, '$1_$2')
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '_')
      .replace(/^_|_$/g, ''),
  MOST_NAMES,
);

export const looksRandom = (text: string, least = RANDOM_LENGTH): boolean =>
  text.length >= least && /^[\w+/=.~%-]+$/.test(text) && /\d/.test(text) && /[a-z].*[a-z]/i.test(text);

export const isOrdinaryName = (name: string): boolean => ORDINARY_NAME.test(wordsOf(name));

/** Every URL that is logged has its parameters tested, so this is cached. */
const secrecyOf = memoize((name: string) => {
  if (isOrdinaryName(name)) return 'never';
  const words = wordsOf(name);
  if (CREDENTIAL_NAME.test(words) || SECRET_NAME.test(words)) return 'always';
  return SECRET_IF_RANDOM.test(words) ? 'if_random' : 'if_jwt';
}, MOST_NAMES);

/** Whether a value may be a credential. It errs towards yes: use it where hiding an ordinary value does no harm. */
export function isSecret(name: string, value: string): boolean {
  const secrecy = secrecyOf(name);
  if (secrecy === 'never' || value === '' || value === 'true' || value === 'false') return false;
  return secrecy === 'always' || JWT.test(value) || (secrecy === 'if_random' && looksRandom(value));
}

/** Whether a header may hold a credential. More names count than for parameters, since headers seldom select data. */
export const isSecretHeader = (name: string, value: string): boolean =>
  isSecret(name, value) || /auth|token|secret|session|key$/i.test(name);

/** Whether a secret is surely a credential. Use it where taking out an ordinary value would change a record or a query. */
export function isCredential(name: string, value: string): boolean {
  if (!isSecret(name, value)) return false;
  const words = wordsOf(name);
  if (CREDENTIAL_NAME.test(words) || JWT.test(value)) return true;
  if (!SECRET_NAME.test(words) || /client_?id$/.test(words) || CONTRACT.test(value)) return false;
  return /^(?:key|token|auth)$/.test(words) ? looksRandom(value, 8) : looksRandom(value) && !UUID.test(value);
}

/**
 * Whether an environment variable holds a credential. More names count than for parameters, since keys are usually kept
 * there.
 */
export const isCredentialVariable = (name: string, value: string): boolean =>
  isCredential(name, value) || (isSecret(name, value) && /(?:key|token|pass)$/i.test(name) && !CONTRACT.test(value));

/** Whether a value is unlikely to occur in records by chance. A word, a number or an e-mail address is not. */
export const isDistinctive = (value: string): boolean =>
  value.length >= 8 &&
  !/^[^@\s]+@[^@\s]+\.[a-z]+$/i.test(value) &&
  (value.length >= RANDOM_LENGTH || !/^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/.test(value));
