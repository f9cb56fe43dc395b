#!/usr/bin/env node
import { readFileSync } from 'node:fs';

// Node exits by itself when a promise can never settle. That must not pass for success.
process.exitCode = 1;

// Whoever writes is told through the write's callback.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

/** The build keeps what yargs prints for `--help`, since loading yargs takes longer than starting Node. */
function builtHelp(words: readonly string[]): string | undefined {
  if (words.at(-1) !== '--help') return undefined;
  try {
    const { width, pages } = JSON.parse(readFileSync(new URL('help.json', import.meta.url), 'utf8'));
    return (process.stdout.columns || width) >= width ? pages[words.join(' ')] : undefined;
  } catch {
    return undefined;
  }
}

const words = process.argv.slice(2);
const outcome = builtHelp(words) ?? (await (await import('./execute.js')).execute(words));

const flushed = (stream: NodeJS.WriteStream, text: string) => new Promise((done) => stream.write(text, done));
if (typeof outcome === 'string') await flushed(process.stdout, `${outcome}\n`);
await flushed(process.stderr, '');
process.exit(typeof outcome === 'string' ? 0 : outcome);
