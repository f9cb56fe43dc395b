#!/usr/bin/env node
import { messageOf } from '../model/errors.js';
import { EXIT } from './command.js';
import { commands } from './commands/index.js';
import { parseCall } from './parse.js';

// Node exits by itself when a promise can never settle. That must not pass for success.
process.exitCode = EXIT.cannotRun;

// Whoever writes is told through the write's callback.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const flushed = (stream: NodeJS.WriteStream, text = '') => new Promise((done) => stream.write(text, done));

async function main(): Promise<number> {
  const call = await parseCall(process.argv.slice(2), commands);
  if (typeof call !== 'string') return (await import('./execute.js')).execute(call);
  await flushed(process.stdout, `${call}\n`);
  return EXIT.done;
}

const code = await main().catch(async (error: unknown) => {
  const { harmless } = await import('./print/text.js');
  process.stderr.write(`backfill: ${harmless(messageOf(error))}\n`);
  return error instanceof Error && error.name === 'UsageError' ? EXIT.wrongCall : EXIT.cannotRun;
});

await flushed(process.stderr);
process.exit(code);
