import { type Summary, text } from '../../index.js';
import type { CommandContext } from '../context.js';
import { LAST_DAY, startArchive } from './archive.js';
import { createSandbox } from './sandbox.js';
import { STEPS, type Stage } from './steps.js';

const { summaryText } = text;

const indented = (text: string) => text.replace(/^/gm, '   ');

/** Plays the demo's steps, and leaves nothing behind. */
export async function playDemo(context: CommandContext): Promise<void> {
  const { paint } = context;
  const say = async (text: string) => (context.json ? undefined : context.print(text));
  const command = [...process.execArgv, process.argv[1] as string];
  const sandbox = createSandbox(command, LAST_DAY, context.env, context.signal);
  const archive = await startArchive();
  const show = (args: readonly string[]) => say(indented(paint.strong(['$ backfill', ...args].join(' '))));
  const stage: Stage = {
    archive,
    sandbox,
    ask: (args) => show(args).then(() => sandbox.backfill(args)),
    async fetch(args, expected) {
      await show(args);
      const started = performance.now();
      const summary: Summary = JSON.parse(await sandbox.backfill([...args, '--json'], expected));
      const view = { zone: 'UTC', elapsed: performance.now() - started };
      await say(indented(summaryText(summary, view, { paint })));
      return summary;
    },
  };
  try {
    await say('A made-up archive of filings is running on this machine. The commands below are the real ones.');
    const steps: { title: string; caught: string }[] = [];
    for (const { title, play } of STEPS) {
      await say(`\n${steps.length + 1}. ${paint.strong(title)}`);
      const caught = await play(stage);
      await say(indented(caught.replace(/^/gm, `${paint.good('✓')} `)));
      steps.push({ title, caught });
    }
    await say('\nFor an archive of your own, start with `backfill init URL`.');
    if (context.json) await context.printJson({ complete: true, steps });
  } finally {
    archive.close();
    sandbox.remove();
  }
}
