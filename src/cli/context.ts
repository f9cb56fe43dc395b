import type { Writable } from 'node:stream';
import type { Workspace } from '../api/workspace.js';
import { CannotRunError } from '../core/errors.js';
import type { Emit } from '../core/events.js';
import type { Globals } from './parse.js';
import { createProgress } from './print/progress.js';
import { createPaint, harmless, harmlessJson, type Paint } from './print/text.js';
import { withGlobals, withoutPassword } from './repeat-call.js';

/** What a command has of the outside world. */
export interface Context {
  readonly json: boolean;
  readonly globals: Globals;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Aborts on Ctrl-C and SIGTERM. */
  readonly signal: AbortSignal;
  /** Shows a run's events on stderr. */
  readonly emit: Emit;
  /** Loads the config. It is closed when the command ends. */
  workspace(): Promise<Workspace>;
  /** For streams of data, which go out as they are. Pipe with `{ end: false }`. */
  readonly stdout: Writable;
  /** Data as it is. Resolves once it is handed over, and rejects if the reader has left. */
  write(data: string | Uint8Array): Promise<void>;
  /** A result for people, made harmless, with a line end. If the reader has left, the exit code still tells. */
  print(text: string): Promise<void>;
  printJson(value: unknown): Promise<void>;
  /** Colours for `print`, where stdout takes them. */
  readonly paint: Paint;
  /** A line on stderr, unless `--quiet`. */
  note(text: string): void;
  /** A line on stderr, whatever the flags. */
  fail(text: string): void;
  /** Adds this call's `--config` and `--database` to a command, or to each one that a text has in backticks. */
  spell(text: string): string;
}

export function createContext(globals: Globals, signal: AbortSignal, summarisesWarnings: boolean) {
  const { env, stdout, stderr } = process;
  const progress = createProgress(stderr, () => performance.now(), env.TERM !== 'dumb' && stderr.isTTY);
  const paint = createPaint(Boolean(stdout.isTTY) && !env.NO_COLOR && env.TERM !== 'dumb');
  let workspace: Workspace | undefined;
  let readerLeft = false;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    readerLeft ||= error.code === 'EPIPE';
  });

  const log = (text: string) => {
    const safe = withoutPassword(text, globals.database ?? env.BACKFILL_DATABASE_URL);
    progress.interject(harmless(workspace?.dataset.redact(safe) ?? safe));
  };
  const note = (text: string) => {
    if (!globals.quiet) log(text);
  };
  const emit: Emit = (event) => {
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
  const writeResult = (text: string) =>
    write(`${text}\n`).catch((error: unknown) => {
      if (!readerLeft) throw error;
    });

  const context: Context = {
    json: globals.json ?? false,
    globals,
    env,
    signal,
    emit,
    async workspace() {
      const { openWorkspace } = await import('../api/workspace.js');
      workspace ??= openWorkspace(globals.config, { database: globals.database, env, emit, signal });
      return workspace;
    },
    stdout,
    write,
    print: (text) => writeResult(paint.apply(harmless(text))),
    printJson: (value) => writeResult(harmlessJson(JSON.stringify(value, null, 2))),
    paint,
    note,
    fail: (text) => log(`backfill: ${text}`),
    spell: (text) => withGlobals(text, globals),
  };
  return {
    ...context,
    readerLeft: () => readerLeft,
    async close() {
      progress.clear();
      await workspace?.close();
      if (stdout.writableLength > 0) await new Promise((done) => stdout.write('', done));
    },
  };
}
