// Times whole processes against a source on loopback. The method is in docs/performance.md.
import { cpus, loadavg, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import findPostgres from '../../test/support/postgres.js';
import { PARTS } from './parts.mjs';
import { ask } from './projects.mjs';
import { report } from './report.mjs';

const KINDS = ['postgres', 'embedded'];
const USAGE = `npm run bench -- [--parts ${Object.keys(PARTS)}] [--databases ${KINDS}] [--rows 200000] [--rounds 3]`;

function readOptions() {
  const defaults = { parts: `${Object.keys(PARTS)}`, databases: `${KINDS}`, rows: '200000', rounds: '3' };
  const options = Object.entries(defaults).map(([name, text]) => [name, { type: 'string', default: text }]);
  const { values } = parseArgs({ options: Object.fromEntries(options) });
  const among = (name, known) => {
    const given = values[name].split(',');
    if (given.every((each) => known.includes(each))) return given;
    throw new Error(`--${name} takes ${known.join(', ')}.`);
  };
  const whole = (name, least, most) => {
    const number = Number(values[name]);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new Error(`--${name} takes a whole number from ${least} to ${most}.`);
  };
  return {
    parts: among('parts', Object.keys(PARTS)),
    kinds: among('databases', KINDS),
    // The source holds ten times as many in one buffer.
    rows: whole('rows', 1000, 1_000_000),
    rounds: whole('rounds', 1, 100),
  };
}

async function describe(server) {
  const settings = ['server_version', 'fsync', 'shared_buffers'].map((name) => `current_setting('${name}') as ${name}`);
  const [found] = server ? await ask(server, `select ${settings}`) : [];
  return [
    `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}, Node ${process.version}`,
    found ? `Postgres ${found.server_version}, fsync ${found.fsync}, shared_buffers ${found.shared_buffers}` : [],
    `load average at the start ${loadavg()[0].toFixed(2)}`,
  ].flat();
}

async function bench({ parts, kinds, rows, rounds }) {
  let server = null;
  const stop = kinds.includes('postgres') ? await findPostgres({ provide: (_, url) => (server = url) }) : () => {};
  try {
    const databases = new Map(kinds.map((kind) => [kind, kind === 'postgres' ? server : null]));
    if (!server) databases.delete('postgres');
    console.log(`${(await describe(server)).join('; ')}. ${rows} rows, and ${10 * rows} in the large archive.\n`);
    const results = new Map();
    for (const part of parts) {
      await PARTS[part]({ databases, rows, rounds }, (name, result) => {
        results.set(name, [...(results.get(name) ?? []), result]);
        if (result.seconds > 1) console.error(`${name}: ${result.seconds.toFixed(2)} s`);
      });
    }
    console.log(`\n${report(results)}`);
  } finally {
    await stop();
  }
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${error.message}\nUsage: ${USAGE}`);
  process.exit(2);
}
await bench(options);
