import { UsageError } from '../index.js';
import type { CommandContext } from './context.js';
import { harmlessData } from './print/data.js';
import { isStdout } from './stdout.js';

export const OUTPUT_OPTIONS = {
  out: { type: 'string', describe: 'The file to write [default: stdout]' },
  format: {
    type: 'string',
    choices: ['csv', 'json', 'jsonl', 'parquet', 'xlsx'],
    describe: 'Default: by the extension, else csv',
  },
} as const;

/** Writes to stdout. Undefined where `--out` names a file. */
export function stdoutFor({ out, format }: Record<'out' | 'format', string | undefined>, context: CommandContext) {
  if (out !== undefined && out !== '-' && !isStdout(out)) return undefined;
  if ((format === 'parquet' || format === 'xlsx') && process.stdout.isTTY)
    throw new UsageError(`${format === 'xlsx' ? 'A workbook' : 'Parquet'} is not for a terminal. Add --out FILE.`);
  return harmlessData(context);
}
