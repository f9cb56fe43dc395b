import { defineCommand, EXIT } from '../command.js';
import { playDemo } from '../demo/play.js';

export const demo = defineCommand({
  usage: 'demo',
  summary: 'Run against a made-up, misbehaving archive on this machine',
  resume: 'The demo keeps nothing. Run `backfill demo` to start again.',
  async run(_, context) {
    await playDemo(context);
    return EXIT.done;
  },
});
