// Each fault takes a run that has just started, and gives a function that ends the fault.
import { existsSync } from 'node:fs';
import type { Inspect } from './relay.js';
import { AMENDMENTS } from './source.js';
import type { PacedStage, Stage, Started } from './stage.js';

export type Tally = (what: string, count?: number) => void;
type Kill = (run: Started, stage: PacedStage, when: number) => () => void;
export type Phase = 'opening' | 'loading' | 'updating';

/** About as many as a first run sends to a server until it has migrated and registered its dataset. */
const OPENING_MESSAGES = 30;
const MOST_CUTS = 8;

function killer({ child }: Started) {
  let timer: NodeJS.Timeout | undefined;
  const kill = () => child.kill('SIGKILL');
  const killIn = (ms: number) => {
    timer ??= setTimeout(kill, ms);
  };
  return { kill, killIn, cancel: () => clearTimeout(timer) };
}

/** `pace` has the figures of an undisturbed run. `when` is a fraction of the phase. */
export const KILLS: Record<Phase, Kill> = {
  opening(run, { database, pace }, when) {
    const { kill, killIn, cancel } = killer(run);
    if (database.server) {
      let left = Math.ceil(when * OPENING_MESSAGES);
      database.server.relay.inspect = () => void (--left <= 0 && kill());
      return cancel;
    }
    // The clock starts once there is a directory, since a kill before that leaves no trace.
    const poll = setInterval(() => existsSync(database.location) && killIn(when * pace.opening), 2);
    return () => {
      clearInterval(poll);
      cancel();
    };
  },
  loading(run, { source, pace }, when) {
    const { killIn, cancel } = killer(run);
    // Two of these must fit into one load.
    let left = (when * pace.requests) / 2;
    source.on('request', () => --left < 0 && killIn(-left * 60));
    return cancel;
  },
  updating(run, { source, pace }, when) {
    const { killIn, cancel } = killer(run);
    source.once('request', () => killIn(when * pace.updating));
    return cancel;
  },
};

/** The chance of a cut. Most go where a wrong guess at what became of a commit would lose or double rows. */
const CHANCES = { 'a commit of rows': 0.4, 'another commit': 0.03, 'another statement': 0.004 };

/** From the first request on, the server ends all connections once, and the relay cuts some. */
export function dropConnections({ source, database, random }: Stage, tally: Tally) {
  const { server } = database;
  if (!server) throw new Error('Only a server has connections to drop.');
  let [cuts, terminating] = [0, Promise.resolve(0)];
  const holdingRows = new Set();
  const inspect: Inspect = (bytes, connection) => {
    const text = bytes.toString('latin1');
    if (/\b(copy|insert into|update) \S*versions_\d/.test(text)) holdingRows.add(connection);
    let place: keyof typeof CHANCES = 'another statement';
    if (text.includes('commit\0')) place = holdingRows.delete(connection) ? 'a commit of rows' : 'another commit';
    if (cuts >= MOST_CUTS || random.fraction() > CHANCES[place]) return undefined;
    const cut = random.pick(['before', 'after'] as const);
    cuts++;
    tally(`connections cut just ${cut} ${place}`);
    return cut;
  };
  source.once('request', () => {
    server.relay.inspect = inspect;
    terminating = server.terminate();
  });
  return async () => tally('connections ended by the server', await terminating);
}

export const FAILURE = 'made-up failure';
/** With how many such writes any run makes after the source has changed. */
const WRITES = [
  ['insert', 'versions', AMENDMENTS],
  ['update', 'versions', AMENDMENTS],
  ['insert', 'ledger', 3],
  ['update', 'answers', 1],
] as const;

/** Makes the database refuse one kind of write from some row on. Gives a function that mends it. */
export async function breakWrites({ database, random }: Stage, isLoaded: boolean) {
  // Until the first load has ended, there may be no stored row to amend.
  const sure = WRITES.filter(([event, table]) => isLoaded || event !== 'update' || table !== 'versions');
  const [event, table, most] = random.pick(sure);
  const statements = [
    'create schema torture',
    'create sequence torture.writes',
    `create function torture.fail() returns trigger language plpgsql as $$ begin
      if nextval('torture.writes') > ${random.below(most)} then raise '${FAILURE}' using errcode = 'disk_full'; end if;
      return new;
    end $$`,
    `create trigger fail before ${event} on backfill_store.${table} for each row execute function torture.fail()`,
  ];
  await database.use(async (query) => {
    for (const statement of statements) await query(statement);
  });
  return () => database.use((query) => query('drop schema torture cascade'));
}
