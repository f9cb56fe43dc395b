import { defineCommand, EXIT } from '../command.js';

export const demo = defineCommand({
  usage: 'demo',
  summary: 'Run against a made-up, misbehaving archive on this machine',
  resume: 'The demo keeps nothing. Run `backfill demo` to start again.',
  async run(_, context) {
    // The demo's server would slow the start of every other command.
    const { playDemo } = await import('../demo/play.js');
    await playDemo(context);
    return EXIT.done;
  },
});
