/** A `backfill` command that a message or a summary recommends. */
export interface CommandLine {
  /** What follows `backfill`, unquoted. */
  readonly words: readonly string[];
}

/** The flags that make a command reach the same dataset as the call that recommends it. */
export interface CommandTarget {
  readonly config?: string | undefined;
  readonly database?: string | undefined;
  /** In a project. */
  readonly dataset?: string | undefined;
}

/** Text with commands in it. They stay data until the target is known. */
export type Phrase = readonly (string | CommandLine)[];

export const backfill = (...words: string[]): CommandLine => ({ words });

/** A tag for template literals: phrase`Run ${backfill('rekey')}.` */
export const phrase = (texts: TemplateStringsArray, ...values: (string | CommandLine)[]): Phrase =>
  texts.flatMap((text, index) => [text, values[index] ?? '']);

const PASSWORD_IN_AUTHORITY = /^(\w+:\/\/[^:/@]*):(?!\d+[/?])(.*)@/s;
const PASSWORD_IN_QUERY = /(?<=[?&])(?:ssl)?password=([^&]*)&?/gi;

/** A database's URL or directory, without a password. */
export const publicLocation = (location: string): string =>
  location.includes('://')
    ? location.replace(PASSWORD_IN_QUERY, '').replace(PASSWORD_IN_AUTHORITY, '$1@').replace(/[?&]$/, '')
    : location;

const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** The command as it is typed into a shell. */
export function spellCommand({ words }: CommandLine, { config, database, dataset }: CommandTarget = {}): string {
  const flags = [
    ...(dataset ? ['--dataset', dataset] : []),
    ...(config ? ['--config', config] : []),
    ...(database ? ['--database', publicLocation(database)] : []),
  ];
  return ['backfill', ...words, ...flags].map(quote).join(' ');
}

/** The text, with each command in backticks. */
export const spellPhrase = (parts: Phrase, target?: CommandTarget): string =>
  parts.map((part) => (typeof part === 'string' ? part : `\`${spellCommand(part, target)}\``)).join('');
