#!/usr/bin/env node
import { execute } from './execute.js';

// Node exits by itself when a promise can never settle. That must not pass for success.
process.exitCode = 1;

// Whoever writes is told through the write's callback.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const outcome = await execute(process.argv.slice(2));

const flushed = (stream: NodeJS.WriteStream, text: string) => new Promise((done) => stream.write(text, done));
if (typeof outcome === 'string') await flushed(process.stdout, `${outcome}\n`);
await flushed(process.stderr, '');
process.exit(typeof outcome === 'string' ? 0 : outcome);
