// Each part gives `note(name, result)` what it has timed.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { bulk } from './bulk.js';
import { timeExports } from './exports.js';
import { configFor } from './filings.js';
import { hugeWindow } from './huge-window.js';
import { type Timing, timed, withSource } from './processes.js';
import { MAIN, type Project, withProject } from './projects.js';
import { life, manyPartitions, partitions } from './updates.js';

export interface Setup {
  /** The server's URL for `postgres`, and null for `embedded`. */
  databases: Map<string, string | null>;
  rows: number;
  rounds: number;
  /** How many partitions the smaller update has. */
  symbols: number;
  /** The command of the commit that `--against` names. */
  otherMain: string | undefined;
}
export type Note = (name: string, result: Timing) => void;

const QUICK_ROUNDS = 5;
/** From here on lies a tenth of the filings. */
const LAST_TENTH = '2024-07';
const WORKERS = { rows: 20_000, latency: 300, window: '30d', headStart: 3000 };

async function update(project: Project, name: string, note: Note) {
  for (let round = 0; round < QUICK_ROUNDS; round++) {
    const result = await project.run([]);
    assert.equal(result.json.records.new, 0, 'new records of an update');
    note(name, result);
  }
}

async function loadTwice(project: Project, rows: number, note: Note) {
  note('first load', await project.load(rows));
  const before = await project.fingerprint();
  note('refetch', await project.load(rows, ['--refetch']));
  assert.equal(await project.fingerprint(), before, 'the refetch rewrote rows');
}

/** The two commits take turns, so that a machine whose speed changes slows both alike. */
async function loadsOnServer(server: string, source: string, { rows, otherMain }: Setup, note: Note) {
  for (const total of [undefined, 'total']) {
    for (const main of otherMain ? [MAIN, otherMain] : [MAIN]) {
      const suffix = (total ? ', with a total' : '') + (main === MAIN ? '' : ', other commit');
      const noteOwn: Note = (name, result) => note(`postgres: ${name}${suffix}`, result);
      await withProject(server, configFor(source, {}, {}, total), (project) => loadTwice(project, rows, noteOwn), main);
    }
  }
}

const load = (setup: Setup, note: Note) =>
  withSource(setup.rows, 0, async (source) => {
    const { databases, rows, rounds } = setup;
    for (const [kind, server] of databases) {
      const inProject = <T>(work: (project: Project) => Promise<T>) => withProject(server, configFor(source), work);
      for (let round = 0; round < rounds; round++) {
        note(`${kind}: floor`, await inProject(({ script }) => script('floor', source, rows)));
        if (server) await loadsOnServer(server, source, setup, note);
        else {
          await inProject(async (project) => {
            if (project.creation) note(`${kind}: creation`, project.creation);
            await loadTwice(project, rows, (name, result) => note(`${kind}: ${name}`, result));
          });
        }
      }
      note(`${kind}: typical script`, await inProject(({ script }) => script('typical', source, rows)));
      await inProject(async (project) => {
        await project.load(rows);
        await update(project, `${kind}: update`, note);
      });
    }
  });

const large = ({ databases, rows }: Setup, note: Note) =>
  withSource(10 * rows, 0, async (source) => {
    for (const [kind, server] of databases) {
      await withProject(server, configFor(source), async (project) => {
        note(`${kind}: large load`, await project.load(10 * rows));
        await update(project, `${kind}: large update`, note);
        await timeExports(project, kind, 10 * rows, note);
      });
      // The same days to ask for again, and as many rows in them, but a tenth of the table.
      await withProject(server, configFor(source), async (project) => {
        await project.run(['--from', LAST_TENTH]);
        await update(project, `${kind}: large update, last tenth stored`, note);
      });
    }
  });

async function help(_: Setup, note: Note) {
  for (let round = 0; round < 4 * QUICK_ROUNDS; round++) {
    note('node -e 0', await timed(['-e', '0']));
    note('--help', await timed([MAIN, '--help']));
  }
}

async function workers({ databases }: Setup, note: Note) {
  const server = databases.get('postgres');
  if (!server) return;
  await withSource(WORKERS.rows, WORKERS.latency, async (source) => {
    const config = configFor(source, { concurrency: 1, pace: 'worker' }, { max: WORKERS.window });
    for (const count of [1, 4]) {
      await withProject(server, config, async (project) => {
        const started = Array.from({ length: count }, () => project.launch(['worker']));
        const anyEnded = Promise.race(started.map(({ ended }) => ended));
        try {
          const loaded = sleep(WORKERS.headStart).then(() => project.load(WORKERS.rows, ['--distributed']));
          note(`workers: ${count}`, await Promise.race([loaded, anyEnded.then(() => assert.fail('A worker ended.'))]));
        } finally {
          for (const { child } of started) child.kill();
          await Promise.allSettled(started.map(({ ended }) => ended));
        }
      });
    }
  });
}

export const PARTS = {
  help,
  load,
  large,
  'huge-window': hugeWindow,
  bulk,
  workers,
  life,
  partitions,
  'many-partitions': manyPartitions,
};
