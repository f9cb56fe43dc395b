import {
  CannotRunError,
  type CommandTarget,
  type OpenDataset,
  openDataset,
  type Phrase,
  type ProgressEvent,
  text,
} from '../index.js';
import { createProgress } from './print/progress.js';

const { createPaint, harmless, harmlessJson, publicLocation, spellPhrase } = text;

/** The flags that every command takes. */
export interface Globals {
  readonly config?: string | undefined;
  readonly database?: string | undefined;
  readonly json?: boolean | undefined;
  readonly quiet?: boolean | undefined;
  readonly verbose?: boolean | undefined;
}

/** A command's dataset, environment and output. */
export interface CommandContext {
  readonly json: boolean;
  /** This call's `--config` and `--database`. */
  readonly target: CommandTarget;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Aborts on Ctrl-C and SIGTERM. */
  readonly signal: AbortSignal;
  /** Shows a run's events on stderr. */
  emit(event: ProgressEvent): void;
  /** Loads the config. It is closed when the command ends. */
  dataset(): Promise<OpenDataset>;

  /** Writes data to stdout unchanged. Resolves once it is written, and rejects if the pipe is closed. */
  write(data: string | Uint8Array): Promise<void>;
  /** Prints a line with its control characters escaped. A closed pipe is ignored, so that the exit code stays. */
  print(line: string): Promise<void>;
  printJson(value: unknown): Promise<void>;
  /** The result as JSON with `--json`, and otherwise its text. */
  printResult(result: unknown, describe: () => string): Promise<void>;
  /** Colours for `print`, where stdout takes them. */
  readonly paint: text.Paint;
  /** A line on stderr, unless `--quiet`. */
  note(line: string): void;
  /** A line on stderr, whatever the flags. */
  fail(line: string): void;
  /** The text, with commands that reach this call's dataset. */
  spell(phrase: Phrase): string;
}

export function createContext(globals: Globals, signal: AbortSignal, summarisesWarnings: boolean) {
  const { env, stdout, stderr } = process;
  const progress = createProgress(stderr, () => performance.now(), env.TERM !== 'dumb' && stderr.isTTY);
  const paint = createPaint(Boolean(stdout.isTTY) && !env.NO_COLOR && env.TERM !== 'dumb');
  const target = { config: globals.config, database: globals.database };
  const location = globals.database ?? env.BACKFILL_DATABASE_URL;
  let dataset: OpenDataset | undefined;
  let readerLeft = false;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    readerLeft ||= error.code === 'EPIPE';
  });

  const log = (line: string) => {
    const safe = location ? line.replaceAll(location, () => publicLocation(location)) : line;
    progress.interject(harmless(dataset?.redact(safe) ?? safe));
  };
  const note = (line: string) => {
    if (!globals.quiet) log(line);
  };
  const emit = (event: ProgressEvent) => {
    if (globals.quiet || signal.aborted) return;
    if (event.type === 'progress') progress.update(event);
    else if (event.type === 'warning') {
      if (!summarisesWarnings || globals.verbose) log(`warning ${event.code}: ${event.message}`);
    } else if (event.level === 'info' || globals.verbose) log(event.message);
  };
  const write = (data: string | Uint8Array) =>
    new Promise<void>((done, fail) => {
      progress.clear();
      stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
        readerLeft ||= error?.code === 'EPIPE';
        if (error) fail(new CannotRunError(`Cannot write the output: ${error.message}.`));
        else done();
      });
    });
  const writeResult = (line: string) =>
    write(`${line}\n`).catch((error: unknown) => {
      if (!readerLeft) throw error;
    });

  const context: CommandContext = {
    json: globals.json ?? false,
    target,
    env,
    signal,
    emit,
    async dataset() {
      dataset ??= await openDataset(globals.config, { database: globals.database, target, signal, onProgress: emit });
      return dataset;
    },
    write,
    print: (line) => writeResult(paint.apply(harmless(line))),
    printJson: (value) => writeResult(harmlessJson(JSON.stringify(value, null, 2))),
    printResult: (result, describe) => (context.json ? context.printJson(result) : context.print(describe())),
    paint,
    note,
    fail: (line) => log(`backfill: ${line}`),
    spell: (phrase) => spellPhrase(phrase, target),
  };
  return {
    ...context,
    readerLeft: () => readerLeft,
    async close() {
      progress.clear();
      await dataset?.close();
      if (stdout.writableLength > 0) await new Promise((done) => stdout.write('', done));
    },
  };
}
