import type { InferredOptionTypes } from 'yargs';
import { BudgetSpent, type Phrase, UsageError } from '../index.js';
import type { CommandContext } from './context.js';

export const EXIT = { done: 0, cannotRun: 1, wrongCall: 2, incomplete: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export function exitCodeOf(error: unknown): ExitCode {
  if (error instanceof BudgetSpent) return EXIT.incomplete;
  return error instanceof UsageError ? EXIT.wrongCall : EXIT.cannotRun;
}

/** Numbers are taken as text too, since yargs would read `--from 2006` as one and `--cycles x` as NaN. */
export interface Option {
  readonly type: 'string' | 'boolean';
  readonly describe: string;
  readonly choices?: readonly string[];
  /** It may be given several times, and the command gets a list. */
  readonly array?: boolean;
}

type Options = Readonly<Record<string, Option>>;

export interface Command<O extends Options = Options, P extends string = string> {
  /** As yargs takes it: `verify [file]`, `sql <query>`. */
  readonly usage: string;
  readonly summary: string;
  /** What each name in `usage` means. */
  readonly positionals?: Readonly<Record<P, string>>;
  readonly options?: O;
  readonly examples?: readonly (readonly [command: string, does: string])[];
  /** What to tell someone who interrupts it. By default, to run it again. */
  readonly resume?: string | Phrase;
  /** Its result lists the warnings, so they are not logged as they come. */
  readonly summarisesWarnings?: boolean;

  run(args: InferredOptionTypes<O> & Partial<Record<P, string>>, context: CommandContext): Promise<ExitCode>;
}

export const defineCommand = <const O extends Options = Record<never, Option>, P extends string = never>(
  command: Command<O, P>,
): Command => command as Command;

/** The words that give a command these options again. */
export const wordsOf = (options: Readonly<Record<string, string | readonly string[] | undefined>>): string[] =>
  Object.entries(options).flatMap(([flag, values]) => [values ?? []].flat().flatMap((value) => [`--${flag}`, value]));

export const RANGE_OPTIONS = {
  from: { type: 'string', describe: 'First day: 2006-01-31, 2006-01, 2006, 30d (ago)' },
  to: { type: 'string', describe: 'Last day, month or year, included' },
} as const;

export const SOURCE_OPTION = { source: { type: 'string', describe: 'Only the source of this name' } } as const;

export const PARTITION_OPTION = {
  partition: { type: 'string', array: true, describe: 'Only this partition, as name=value. It can be repeated' },
} as const;

export const DISTRIBUTED_OPTION = {
  distributed: { type: 'boolean', describe: 'Have workers fetch the windows, and wait' },
} as const;
