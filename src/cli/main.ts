#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { execute } from './execute.js';

// V8 optimises a function of the embedded database only once it has run about 100 times as long as by default.
// Otherwise half of a short command's processor time goes into optimising code that has finished its work.
setFlagsFromString('--wasm-tiering-budget=200000000');

// By default V8 lets the heap grow to four times what is alive before it collects, which doubles a long load's memory.
setFlagsFromString('--heap-growing-percent=100');

// V8 inlines less, so that its compiler takes less of the processor from a short run and from the database.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');

// Node 21 and later have this. Without it, `pg` loads all of Node's `fetch` just to tell where it runs.
if (!('navigator' in globalThis))
  Object.assign(globalThis, { navigator: { userAgent: `Node.js/${process.versions.node.split('.')[0]}` } });

// Node exits by itself when a promise can never settle. That must not pass for success.
process.exitCode = 1;

// A failed write is reported to its callback. Without a listener, it would also crash the process.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const outcome = await execute(process.argv.slice(2));

const flushed = (stream: NodeJS.WriteStream, text: string) => new Promise((done) => stream.write(text, done));
if (typeof outcome === 'string') await flushed(process.stdout, `${outcome}\n`);
await flushed(process.stderr, '');
process.exit(typeof outcome === 'string' ? 0 : outcome);
