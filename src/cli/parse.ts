import { closest, distance } from 'fastest-levenshtein';
import yargs, { type Argv } from 'yargs';
import { text, UsageError, version } from '../index.js';
import type { Command, Option } from './command.js';
import type { Globals } from './context.js';

const GLOBAL_OPTIONS = {
  config: { type: 'string', describe: 'The config file [default: backfill.yaml]' },
  database: {
    type: 'string',
    describe: 'Postgres URL or directory [default: $BACKFILL_DATABASE_URL or .backfill]',
  },
  dataset: { type: 'string', array: true, describe: 'Only this dataset of a project. It can be repeated' },
  json: { type: 'boolean', describe: 'Print the result as JSON' },
  quiet: { type: 'boolean', describe: 'No progress or notes' },
  verbose: { type: 'boolean', describe: 'Log every request and window' },
  'log-format': { type: 'string', choices: ['text', 'json'], describe: 'How lines on stderr are written' },
} as const;

const GLOBAL_SWITCHES = Object.entries(GLOBAL_OPTIONS).flatMap(([name, { type }]) => (type === 'boolean' ? name : []));

export interface ParsedCall {
  readonly command: Command;
  readonly args: Parameters<Command['run']>[0] & Globals;
}

const HELP_WIDTH = 100;

const EXIT_CODES = 'Exit: 0 complete, 1 could not run, 2 wrong call or config, 3 something is missing, 130 interrupted';

const nameOf = (command: Command): string => command.usage.split(' ')[0] ?? '';
const isDefault = (command: Command): boolean => nameOf(command) === '$0';
const commandNames = (commands: readonly Command[]) => commands.filter((each) => !isDefault(each)).map(nameOf);
const optionsOf = (command: Command): Record<string, Option> => ({ ...command.options, ...GLOBAL_OPTIONS });

/** A word that does not belong in the call may be a URL with credentials. */
const withoutCredentials = (word: string) => text.publicLocation(word).replace(/\/\/.*@/, '//');

function declare(parser: Argv, options: Readonly<Record<string, Option>>, group: string): void {
  for (const [name, option] of Object.entries(options))
    parser.option(name, { ...option, group, requiresArg: option.type === 'string' });
}

/** Shell completions for the last word. With none, the shell offers files. yargs' own miss the default command's options. */
function completions(words: readonly string[], commands: readonly Command[]): string[] {
  const [current = '', ...before] = words.toReversed();
  const named = commands.find((command) => before.includes(nameOf(command)));
  const options = { ...(named ?? commands.find(isDefault))?.options, ...GLOBAL_OPTIONS } as Record<string, Option>;
  const awaiting = options[before[0]?.replace(/^--/, '') ?? ''];
  if (awaiting?.type === 'string') return [...(awaiting.choices ?? [])];
  if (current.startsWith('-')) return [...Object.keys(options), 'help'].map((name) => `--${name}`);
  return named ? [] : commandNames(commands);
}

/** The command to run, or the text that was asked for in its place: help, the version or completions. */
export async function parseCall(
  words: readonly string[],
  commands: readonly Command[],
  columns?: number,
): Promise<ParsedCall | string> {
  if (words[0] === '--get-yargs-completions') return completions(words.slice(2), commands).join('\n');

  let chosen: Command | undefined;
  let call: ParsedCall | undefined;
  const parser = yargs()
    .scriptName('backfill')
    .locale('en')
    .parserConfiguration({
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'greedy-arrays': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'populate--': true,
    })
    // Declared before the command is known, or one of these would take the command's name as its value.
    .boolean(GLOBAL_SWITCHES)
    .strict()
    .version(version)
    .alias('help', 'h')
    .epilogue(EXIT_CODES)
    .wrap(Math.min(HELP_WIDTH, columns || HELP_WIDTH));
  for (const command of commands) {
    const build = () => {
      chosen = command;
      for (const [name, describe] of Object.entries(command.positionals ?? {}))
        parser.positional(name, { type: 'string', describe });
      declare(parser, command.options ?? {}, 'Options:');
      declare(parser, GLOBAL_OPTIONS, 'Everywhere:');
      parser.group(['help', 'version'], 'Everywhere:');
      for (const [example, does] of command.examples ?? []) parser.example(example, does);
    };
    parser.command(command.usage, command.summary, build, (args) => {
      call = { command, args: args as ParsedCall['args'] };
    });
  }
  parser.command(
    'completion',
    'Print a completion script for bash or zsh',
    {},
    () => void parser.showCompletionScript(),
  );

  let printed = '';
  let refusal: string | undefined;
  await parser.parseAsync([...words], {}, (error, _, output) => {
    refusal = error?.message;
    printed = output;
  });
  if (refusal !== undefined) throw new UsageError(explain(refusal, words, commands, chosen));
  return call ? checked(call, words) : printed;
}

/** Refuses repeated, empty and contradictory options, which yargs lets through. */
function checked({ command, args }: ParsedCall, words: readonly string[]): ParsedCall {
  const values: Record<string, unknown> = { ...args };
  const [stray] = [values['--'] ?? []].flat();
  if (stray !== undefined)
    throw new UsageError(`Unexpected "${withoutCredentials(String(stray))}" after --. Leave the -- out.`);
  for (const [name, { type, array }] of Object.entries(optionsOf(command))) {
    const given = [...new Set([values[name]].flat())];
    if (given.length > 1 && !array) throw new UsageError(`--${name} is given more than once. Keep one.`);
    if (given.includes('')) throw new UsageError(`--${name} is empty. Give it a value, or leave it out.`);
    if (type === 'boolean' && words.some((word) => word.startsWith(`--${name}=`) && !/=(true|false)$/.test(word)))
      throw new UsageError(`--${name} takes no value. Write it alone.`);
    values[name] = array && given[0] !== undefined ? given : given[0];
  }
  if (args.quiet && args.verbose) throw new UsageError('--quiet and --verbose contradict each other. Keep one.');
  return { command, args: values as ParsedCall['args'] };
}

function explain(refusal: string, words: readonly string[], commands: readonly Command[], chosen?: Command) {
  const name = chosen && !isDefault(chosen) ? `${nameOf(chosen)} ` : '';
  const help = `See \`backfill ${name}--help\`.`;
  const unknown = /^Unknown arguments?: ([^,]*)/.exec(refusal)?.[1];
  if (unknown === undefined || !chosen) {
    const missing = /^Not enough arguments following: (.*)/.exec(refusal)?.[1];
    if (missing) return `--${missing} needs a value. ${help}`;
    const [, option, given, choices] = /Argument: (.*), Given: (.*), Choices: (.*)/.exec(refusal) ?? [];
    if (option) return `--${option}: ${given} is not one of ${choices?.replaceAll('"', '')}.`;
    if (refusal.startsWith('Not enough non-option')) return `Something is missing: backfill ${chosen?.usage}. ${help}`;
    return `${refusal.replace(/\s*\n\s*/g, ' ')}. ${help}`;
  }

  const suggest = (known: readonly string[], prefix = '') => {
    const nearest = closest(unknown, known);
    return distance(unknown, nearest) <= 2 ? ` Did you mean \`${prefix}${nearest}\`?` : '';
  };
  if (words.some((word) => word.split('=')[0] === `--${unknown}`))
    return `Unknown option --${unknown}.${suggest(Object.keys(optionsOf(chosen)), '--')} ${help}`;
  // yargs lists unknown words with commas between them, so `unknown` may be only the start of one.
  const shown = withoutCredentials(words.find((word) => word.startsWith(`${unknown},`)) ?? unknown);
  if (name || !words.includes(unknown)) return `Unexpected "${shown}". ${help}`;
  if (commandNames(commands).includes(unknown)) return `Put the command before its options: backfill ${unknown} …`;
  return `Unknown command "${shown}".${suggest(commandNames(commands))} ${help}`;
}
