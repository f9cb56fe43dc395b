// Commands are written for one dataset. These give each its meaning on a project.
import {
  type CommandTarget,
  type DatasetOutcome,
  type DatasetSelection,
  type OpenDataset,
  type OpenProject,
  text,
  UsageError,
} from '../index.js';
import { type Command, EXIT, type ExitCode, exitCodeOf } from './command.js';
import type { CommandContext } from './context.js';
import { isStdout } from './stdout.js';

type Args = Parameters<Command['run']>[0];

/** How a command ended for one dataset, and what it would have printed with `--json`. */
interface Ending {
  readonly code: ExitCode;
  readonly json: object | undefined;
}

/** From the worst. A project's exit code is the worst of its datasets'. */
const SEVERITY = [EXIT.cannotRun, EXIT.wrongCall, EXIT.incomplete];

const selectionOf = ({ source, partition }: Args, { datasets }: CommandContext) =>
  ({ dataset: datasets, source, partition }) as DatasetSelection;

/** Runs the command on one dataset. Its text is printed at once, and its JSON is kept. */
const runOne =
  (command: Command, args: Args, context: CommandContext) =>
  async (dataset: OpenDataset, target: CommandTarget): Promise<Ending> => {
    let json: object | undefined;
    const printJson = async (value: unknown) => {
      json = { dataset: dataset.name, ...(value as object) };
    };
    const startedAt = performance.now();
    const code = await command.run(args, {
      ...context,
      target,
      dataset: async () => dataset,
      elapsed: () => performance.now() - startedAt,
      spell: (phrase) => text.spellPhrase(phrase, target),
      printJson,
      printResult: (result, describe) => (context.json ? printJson(result) : context.print(`${describe()}\n`)),
    });
    return { code, json };
  };

/** Reports the datasets that failed, and gives the project's exit code. */
function conclude(outcomes: readonly DatasetOutcome<Ending>[], context: CommandContext): ExitCode {
  const codes = outcomes.map((outcome) => {
    if ('result' in outcome) return outcome.result.code;
    context.fail(`${outcome.dataset.name}: ${text.messageOf(outcome.error)}`);
    return exitCodeOf(outcome.error);
  });
  return SEVERITY.find((code) => codes.includes(code)) ?? EXIT.done;
}

async function runEach(command: Command, args: Args, context: CommandContext, project: OpenProject) {
  const longestWaitingFirst = 'max-requests' in (command.options ?? {});
  const outcomes = await project.each(runOne(command, args, context), {
    ...selectionOf(args, context),
    longestWaitingFirst,
  });
  const code = conclude(outcomes, context);
  const lacking = outcomes.filter((each) => 'error' in each || each.result.code !== EXIT.done);
  if (context.json) {
    const datasets = outcomes.map((each) =>
      'error' in each ? text.failedSummary(each.dataset.name, each.error) : each.result.json,
    );
    const ok = datasets.some((each) => each && 'ok' in each) ? { ok: code === EXIT.done } : {};
    await context.printJson({ complete: code === EXIT.done, ...ok, datasets });
  } else if (lacking.length > 0 && outcomes.length > 1) {
    const names = lacking.map(({ dataset }) => dataset.name).join(', ');
    await context.print(
      `${context.paint.bad('Needs attention')}: ${names} (${lacking.length} of ${outcomes.length} datasets).`,
    );
  }
  return code;
}

const onProject = (
  command: Command,
  run: (args: Args, context: CommandContext, project: OpenProject) => Promise<ExitCode>,
): Command => ({
  ...command,
  async run(args, context) {
    const project = await context.project();
    return project.isProject ? run(args, context, project) : command.run(args, context);
  },
});

/** The command acts on each dataset in turn, unless it is given a file, which is about one. */
export const onEach = (command: Command): Command =>
  onProject(command, (args, context, project) =>
    args.file === undefined ? runEach(command, args, context, project) : command.run(args, context),
  );

/** The command is about the database, which any of the datasets leads to. */
export const onAny = (command: Command): Command =>
  onProject(command, (args, context, project) =>
    command.run(args, {
      ...context,
      dataset: async () => project.dataset(project.select(selectionOf(args, context))[0]),
    }),
  );

/** One report page covers the datasets. */
export const withOneReport = (status: Command): Command =>
  onProject(status, async ({ html, ...args }, context, project) => {
    if (typeof html !== 'string') return runEach(status, args, context, project);
    const write = isStdout(html) ? context.write : undefined;
    const quiet = { ...context, print: async () => {}, printJson: async () => {} };
    const code = await runEach(status, args, write ? quiet : context, project);
    const { dataset, partition } = selectionOf(args, context);
    await project.status({ dataset, partition, html, write, maxAge: args['max-age'] as string | undefined });
    if (!write) context.note(`Wrote ${html}.`);
    return code;
  });

/** Each cycle of a watch goes through all the datasets. */
export const inCycles = (watch: Command): Command =>
  onProject(watch, async (args, context, project) => {
    const { every, cycles, where, message } = args as Record<string, string | undefined>;
    const selection = selectionOf(args, context);
    // The command itself refuses a wrong number of cycles.
    if (!/^[1-9]\d*$/.test(cycles ?? '1')) return watch.run(args, context);
    if ((where ?? message) !== undefined && project.select(selection).length > 1)
      throw new UsageError('--where and --message name the fields of one dataset. Choose it with --dataset.');
    const schedule = { every, cycles: cycles === undefined ? undefined : Number(cycles), onFailure: context.fail };
    const once = runOne(watch, { ...args, cycles: '1' }, context);
    return conclude(await project.repeat(once, { ...selection, ...schedule, longestWaitingFirst: true }), context);
  });
