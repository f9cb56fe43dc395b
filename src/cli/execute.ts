import { text, UsageError } from '../index.js';
import { EXIT, type ExitCode, exitCodeOf } from './command.js';
import { commands } from './commands/index.js';
import { createContext } from './context.js';
import { type ParsedCall, parseCall } from './parse.js';
import { logLine } from './print/log-line.js';

const { messageOf } = text;

/** How long an interrupted command may take to wind up. Every commit is atomic, so ending it sooner loses nothing. */
const GRACE_MS = 3000;

const RUN_AGAIN = 'What was committed is kept. Run the same backfill command to go on.';

/** Runs a command to its end, and turns however it ended into an exit code. */
async function runCall({ command, args }: ParsedCall): Promise<ExitCode> {
  const interruption = new AbortController();
  const context = createContext(args, interruption.signal, command.summarisesWarnings ?? false);

  const interrupt = () => {
    if (interruption.signal.aborted) process.exit(EXIT.interrupted);
    context.fail(`interrupted. ${context.spell([command.resume ?? RUN_AGAIN].flat())}`);
    process.exitCode = EXIT.interrupted;
    interruption.abort(new Error('interrupted'));
    setTimeout(() => process.exit(EXIT.interrupted), GRACE_MS);
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);

  const report = (error: unknown): ExitCode => {
    if (interruption.signal.aborted) return EXIT.interrupted;
    if (context.readerLeft()) return EXIT.done;
    context.fail(error instanceof UsageError ? error.messageFor(context.target) : messageOf(error));
    if (context.env.BACKFILL_DEBUG && error instanceof Error) context.fail(error.stack ?? '');
    return exitCodeOf(error);
  };
  process.on('uncaughtException', (error) => process.exit(report(error)));

  const code = await command.run(args, context).catch(report);
  if (code === EXIT.incomplete) context.noteIncomplete();
  const closed = await context.close().then(() => EXIT.done, report);
  return interruption.signal.aborted ? EXIT.interrupted : code || closed;
}

/** Gives the exit code of the command that the words name, or the text that they ask for in its place. */
export async function execute(words: readonly string[]): Promise<ExitCode | string> {
  try {
    const call = await parseCall(words, commands, process.stdout.columns);
    return typeof call === 'string' ? call : await runCall(call);
  } catch (error) {
    const isJson = /(^| )--log-format[= ]json( |$)/.test(words.join(' '));
    process.stderr.write(`${logLine('error', messageOf(error), isJson)}\n`);
    return exitCodeOf(error);
  }
}
