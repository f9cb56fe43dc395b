// Times whole processes against a source on loopback. The method is in docs/performance.md.
import { cpus, loadavg, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import { findPostgres } from '../../test/support/postgres.js';
import { buildCommit } from './other-commit.js';
import { PARTS } from './parts.js';
import { ask } from './projects.js';
import { type Results, report } from './report.js';

const KINDS = ['postgres', 'embedded'];
const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];
const USAGE = `npm run bench -- [--parts ${PART_NAMES}] [--databases ${KINDS}] [--rows 200000] [--symbols 1000] [--rounds 3] [--against COMMIT]`;

function readOptions() {
  const text = (value: unknown) => ({ type: 'string', default: String(value) }) as const;
  const { values } = parseArgs({
    options: {
      parts: text(PART_NAMES),
      databases: text(KINDS),
      rows: text(200_000),
      symbols: text(1000),
      rounds: text(3),
      against: text(''),
    },
  });
  const among = <Word extends string>(name: keyof typeof values, known: Word[]) => {
    const given = values[name].split(',') as Word[];
    if (given.every((each) => known.includes(each))) return given;
    throw new Error(`--${name} takes ${known.join(', ')}.`);
  };
  const whole = (name: keyof typeof values, least: number, most: number) => {
    const number = Number(values[name]);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new Error(`--${name} takes a whole number from ${least} to ${most}.`);
  };
  return {
    parts: among('parts', PART_NAMES),
    kinds: among('databases', KINDS),
    // The source holds ten times as many in one buffer.
    rows: whole('rows', 1000, 1_000_000),
    symbols: whole('symbols', 5, 10_000),
    rounds: whole('rounds', 1, 100),
    other: values.against ? buildCommit(values.against) : undefined,
  };
}

type Options = ReturnType<typeof readOptions>;

async function describe(server: string | null) {
  const settings = ['server_version', 'fsync', 'shared_buffers'].map((name) => `current_setting('${name}') as ${name}`);
  const [found] = server ? await ask<Record<string, string>>(server, `select ${settings}`) : [];
  return [
    `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}, Node ${process.version}`,
    found ? `Postgres ${found.server_version}, fsync ${found.fsync}, shared_buffers ${found.shared_buffers}` : [],
    `load average at the start ${loadavg()[0]?.toFixed(2)}`,
  ].flat();
}

async function bench({ parts, kinds, rows, symbols, rounds, other }: Options) {
  const postgres = kinds.includes('postgres') ? await findPostgres() : undefined;
  const server = postgres?.url ?? null;
  try {
    const databases = new Map(kinds.map((kind) => [kind, kind === 'postgres' ? server : null]));
    if (!server) databases.delete('postgres');
    console.log(`${(await describe(server)).join('; ')}. ${rows} rows, and ${10 * rows} in the large archive.\n`);
    const results: Results = new Map();
    for (const part of parts) {
      await PARTS[part]({ databases, rows, symbols, rounds, otherMain: other?.main }, (name, result) => {
        results.set(name, [...(results.get(name) ?? []), result]);
        if (result.seconds > 1) console.error(`${name}: ${result.seconds.toFixed(2)} s`);
      });
    }
    console.log(`\n${report(results)}`);
  } finally {
    other?.remove();
    await postgres?.stop();
  }
}

let options: Options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${(error as Error).message}\nUsage: ${USAGE}`);
  process.exit(2);
}
await bench(options);
