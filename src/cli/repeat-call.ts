import type { Globals } from './parse.js';

const PASSWORD_IN_AUTHORITY = /^(\w+:\/\/[^:/@]*):(?!\d+[/?])(.*)@/s;
const PASSWORD_IN_QUERY = /(?<=[?&])(?:ssl)?password=([^&]*)&?/gi;

export const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** A database's place, fit to be shown. */
export const publicLocation = (location: string): string =>
  location.includes('://')
    ? location.replace(PASSWORD_IN_QUERY, '').replace(PASSWORD_IN_AUTHORITY, '$1@').replace(/[?&]$/, '')
    : location;

export const withoutPassword = (text: string, location: string | undefined): string =>
  location ? text.replaceAll(location, () => publicLocation(location)) : text;

/** A printed command must reach the same dataset as the call that printed it. */
export function withGlobals(text: string, { config, database }: Globals): string {
  const flags = [config && ` --config ${quote(config)}`, database && ` --database ${quote(publicLocation(database))}`];
  const extend = (command: string) =>
    /^backfill (init|demo)\b|--(help|config|database)\b/.test(command) ? command : command + flags.join('');
  if (/^backfill( [^`\n]*)?$/.test(text)) return extend(text);
  return text.replace(/(?<=`)backfill( [^`\n]*)?(?=`)/g, extend);
}
