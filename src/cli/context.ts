import {
  CannotRunError,
  type CommandTarget,
  type OpenDataset,
  type OpenProject,
  openProject,
  type Phrase,
  type ProgressEvent,
  text,
  UsageError,
} from '../index.js';
import { type Level, logLine } from './print/log-line.js';
import { createProgress } from './print/progress.js';

const { createPaint, harmless, harmlessJson, publicLocation, spellPhrase } = text;

/** The flags that every command takes. */
export interface Globals {
  readonly config?: string | undefined;
  readonly database?: string | undefined;
  readonly dataset?: string[] | undefined;
  readonly 'log-format'?: string | undefined;
  readonly json?: boolean | undefined;
  readonly quiet?: boolean | undefined;
  readonly verbose?: boolean | undefined;
}

/** A command's dataset, environment and output. */
export interface CommandContext {
  readonly json: boolean;
  /** This call's `--config` and `--database`, and in a project the dataset that is being worked on. */
  readonly target: CommandTarget;
  /** What `--dataset` names. */
  readonly datasets: readonly string[] | undefined;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Aborts on Ctrl-C and SIGTERM. */
  readonly signal: AbortSignal;
  /** Shows a run's events on stderr. */
  emit(event: ProgressEvent): void;
  /** Loads the config. It is closed when the command ends. */
  project(): Promise<OpenProject>;
  /** The config's only dataset, or the one that `--dataset` names. */
  dataset(): Promise<OpenDataset>;
  /** The milliseconds since the work on the dataset began. */
  elapsed(): number;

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
  const logsJson = globals['log-format'] === 'json';
  const progressLog = { write: (line: string) => stderr.write(`${logLine('info', line.trim(), true)}\n`) };
  const isTerminal = !logsJson && env.TERM !== 'dumb' && stderr.isTTY;
  const progress = createProgress(logsJson ? progressLog : stderr, () => performance.now(), isTerminal);
  const paint = createPaint(Boolean(stdout.isTTY) && !env.NO_COLOR && env.TERM !== 'dumb');
  const flags = { config: globals.config, database: globals.database };
  const target: typeof flags & { dataset?: string } = { ...flags };
  const location = globals.database ?? env.BACKFILL_DATABASE_URL;
  let project: OpenProject | undefined;
  let readerLeft = false;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    readerLeft ||= error.code === 'EPIPE';
  });

  const log = (level: Level, line: string, code?: string) => {
    const safe = location ? line.replaceAll(location, () => publicLocation(location)) : line;
    const shown = logLine(level, project?.redact(safe) ?? safe, logsJson, code);
    if (logsJson) stderr.write(`${shown}\n`);
    else progress.interject(shown);
  };
  const note = (line: string) => {
    if (!globals.quiet) log('info', line);
  };
  const emit = (event: ProgressEvent) => {
    if (signal.aborted) return;
    if (event.type === 'warning') {
      // A log that a program reads has no summary to find the warnings in.
      if (logsJson || (!globals.quiet && (!summarisesWarnings || globals.verbose)))
        log('warn', event.message, event.code);
    } else if (globals.quiet) return;
    else if (event.type === 'progress') progress.update(event);
    else if (event.level === 'info' || globals.verbose) log(event.level, event.message);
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
    datasets: globals.dataset,
    env,
    signal,
    emit,
    async project() {
      project ??= await openProject(flags.config, {
        database: flags.database,
        target: flags,
        signal,
        onProgress: emit,
      });
      return project;
    },
    async dataset() {
      const opened = await context.project();
      const names = opened.select({ dataset: globals.dataset });
      if (names.length > 1)
        throw new UsageError(`This command needs one dataset. Name one with --dataset: ${names.join(', ')}.`);
      const dataset = opened.dataset(names[0]);
      if (opened.isProject) target.dataset = dataset.name;
      return dataset;
    },
    elapsed: () => performance.now(),
    write,
    print: (line) => writeResult(paint.apply(harmless(line))),
    printJson: (value) => writeResult(harmlessJson(JSON.stringify(value, null, 2))),
    printResult: (result, describe) => (context.json ? context.printJson(result) : context.print(describe())),
    paint,
    note,
    fail: (line) => log('error', line),
    spell: (phrase) => spellPhrase(phrase, target),
  };
  return {
    ...context,
    readerLeft: () => readerLeft,
    noteIncomplete() {
      if (logsJson) log('error', 'Something is missing or differs (exit 3). The result says what.');
    },
    async close() {
      progress.clear();
      await project?.close();
      if (stdout.writableLength > 0) await new Promise((done) => stdout.write('', done));
    },
  };
}
