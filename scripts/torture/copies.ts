// Kills `export --into`, and looks at the copy that it leaves.
import { mkdirSync, readdirSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import type { Database } from './databases.js';
import type { Tally } from './faults.js';
import { type Item, textOf } from './source.js';
import type { Disturb, Stage } from './stage.js';

/** The sorted rows of each part of a copy that is replaced as one: a table, or a month's file. */
type Parts = Map<string, string>;
type Row = Pick<Item, 'id' | 'day' | 'amount'>;

export interface Copy {
  readonly kind: 'folder' | 'table';
  readonly into: string;
  partOf(row: Row): string;
  read(): Promise<Parts>;
  /** Calls `step` at each step of an export. Gives a function that stops. */
  onStep(step: () => void): () => void;
}

const spelled = (rows: readonly Row[]) => rows.map(textOf).sort().join('\n');

export function folderCopy({ directory }: Stage): Copy {
  const into = join(directory, 'lake');
  mkdirSync(into);
  return {
    kind: 'folder',
    into,
    partOf: ({ day }) => join(`year=${day.slice(0, 4)}`, `month=${day.slice(5, 7)}`, 'data.parquet'),
    async read() {
      const parts: Parts = new Map();
      for (const path of readdirSync(into, { recursive: true, encoding: 'utf8' })) {
        if (!path.endsWith('.parquet')) continue;
        const rows = await parquetReadObjects({ file: new Uint8Array(readFileSync(join(into, path))).buffer });
        // The reader gives a decimal as a double, which can be a little off.
        const plain = rows.map(({ id, day, amount }) => ({
          id: Math.round(id),
          day: day.toISOString().slice(0, 10),
          amount: Math.round(amount),
        }));
        parts.set(path, spelled(plain));
      }
      return parts;
    },
    onStep(step) {
      const watcher = watch(into, step);
      return () => watcher.close();
    },
  };
}

export function tableCopy({ location, server, use }: Database): Copy {
  if (!server) throw new Error('A table needs a server.');
  return {
    kind: 'table',
    into: location,
    partOf: () => 'items',
    read: () =>
      use(async (query) => {
        const exists = (await query(`select from pg_tables where tablename = 'items'`)).length > 0;
        return new Map(
          exists ? [['items', spelled(await query<Row>('select id::int, day::text, amount::int from items'))]] : [],
        );
      }),
    onStep(step) {
      server.relay.inspect = () => void step();
      return () => {
        server.relay.inspect = null;
      };
    },
  };
}

/** About as many steps as a short export has. */
const STEPS = { folder: 12, table: 30 };

/** After a kill each part of the copy must be as before or up to date, and the next export must complete it. */
export async function killExport({ source, run, random }: Stage, copy: Copy, tally: Tally): Promise<void> {
  const args = ['export', '--into', copy.into];
  const names = new Set(source.records.map(copy.partOf));
  const due: Parts = new Map(
    [...names].map((name) => [name, spelled(source.records.filter((row) => copy.partOf(row) === name))]),
  );
  const before = await copy.read();
  let left = 1 + random.below(STEPS[copy.kind]);
  const disturb: Disturb = ({ child }) => copy.onStep(() => --left <= 0 && child.kill('SIGKILL'));
  const { killed } = await run({ args, disturb });
  const wrongIn = (found: Parts, allowed: Parts[]) =>
    [...new Set([...found.keys(), ...due.keys()])].filter((name) =>
      allowed.every((parts) => parts.get(name) !== found.get(name)),
    );
  const torn = wrongIn(await copy.read(), [before, due]);
  if (torn.length > 0) throw new Error(`After the kill, ${torn.join(', ')} is neither as before nor up to date.`);
  await run({ args });
  const stale = wrongIn(await copy.read(), [due]);
  if (stale.length > 0) throw new Error(`After a whole export, ${stale.join(', ')} differs from the source.`);
  tally(killed ? `kills of an export into a ${copy.kind}` : 'exports that ended before their kill');
}
