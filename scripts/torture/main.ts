// npm run torture [-- --rounds N] [--seed N] [--database embedded|server] [--only-kills]. See docs/backups.md.
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { findPostgres } from '../../test/support/postgres.js';
import { KILLS_PER_ROUND, playRound } from './round.js';
import { measurePace, withStage } from './stage.js';

const KINDS = ['embedded', 'server'];

function readOptions() {
  const text = (value: string) => ({ type: 'string', default: value }) as const;
  try {
    const { values } = parseArgs({
      options: {
        rounds: text('20'),
        seed: text(String(randomInt(1e6))),
        database: { type: 'string' },
        'only-kills': { type: 'boolean', default: false },
      },
    });
    const kinds = KINDS.filter((kind) => kind === (values.database ?? kind));
    if (/^[1-9]\d*$/.test(values.rounds) && /^\d+$/.test(values.seed) && kinds.length > 0) {
      return { rounds: Number(values.rounds), first: Number(values.seed), kinds, onlyKills: values['only-kills'] };
    }
  } catch (error) {
    console.error((error as Error).message);
  }
  console.error('Usage: npm run torture -- [--rounds N] [--seed N] [--database embedded|server] [--only-kills]');
  process.exit(2);
}

async function torture(
  kind: string,
  server: string | null,
  { rounds, first, onlyKills }: ReturnType<typeof readOptions>,
) {
  const counts = new Map<string, number>();
  const tally = (what: string, count = 1) => void counts.set(what, (counts.get(what) ?? 0) + count);
  const pace = await measurePace(server);
  for (let seed = first; seed < first + rounds; seed++) {
    let step = 'the start';
    const begin = (name: string) => {
      step = name;
    };
    try {
      await withStage(seed, server, (stage) => playRound({ ...stage, pace }, { tally, begin, onlyKills }));
      console.log(`${kind}, seed ${seed}: passed`);
    } catch (error) {
      process.exitCode = 1;
      console.log(`${kind}, seed ${seed}: FAILED at ${step}: ${(error as Error).message}`);
      console.log(
        `  npm run torture -- --database ${kind} --seed ${seed} --rounds 1${onlyKills ? ' --only-kills' : ''}`,
      );
    }
  }
  for (const what of [...counts.keys()].sort()) console.log(`${String(counts.get(what)).padStart(6)}  ${what}`);
}

const options = readOptions();
const { rounds, first, kinds } = options;
const postgres = kinds.includes('server') ? await findPostgres() : undefined;
const server = postgres?.url ?? null;
try {
  if (kinds.includes('server') && !server) throw new Error('Without a Postgres server, add --database embedded.');
  console.log(`${rounds * kinds.length * KILLS_PER_ROUND} kills of runs, from seed ${first}`);
  for (const kind of kinds) await torture(kind, kind === 'server' ? server : null, options);
  console.log(process.exitCode ? 'Some rounds failed.' : 'Nothing was lost, and nothing was stored twice.');
} catch (error) {
  process.exitCode = 1;
  console.error((error as Error).message);
} finally {
  await postgres?.stop();
}
