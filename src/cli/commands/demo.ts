import { defineCommand, EXIT } from '../command.js';

export const demo = defineCommand({
  usage: 'demo',
  summary: 'Run against a made-up, misbehaving archive on this machine',
  resume: 'The demo keeps nothing. Run `backfill demo` to start again.',
  async run(_, context) {
    const { playDemo } = await import('../demo/tour.js');
    await playDemo(context);
    return EXIT.done;
  },
});
