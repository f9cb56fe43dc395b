// One database's life: faults during its first load, then during updates, while the source changes.
import { checkRecords, checkWindows } from './checks.js';
import { folderCopy, killExport, tableCopy } from './copies.js';
import { serverDatabase } from './databases.js';
import { breakWrites, dropConnections, FAILURE, KILLS, type Phase, type Tally } from './faults.js';
import type { Disturb, PacedStage } from './stage.js';

export const KILLS_PER_ROUND = 5;

interface RoundOptions {
  /** Counts what happened. */
  readonly tally: Tally;
  /** Is told of each step. */
  begin(step: string): void;
  readonly onlyKills: boolean;
}

export async function playRound(stage: PacedStage, { tally, begin, onlyKills }: RoundOptions) {
  const { source, database, run, random } = stage;
  const generations = new Map<number, number>();

  /** On a copy, so that the next fault meets the database as this one left it. */
  async function check() {
    const copy = await database.copy();
    try {
      const state = copy.exists()
        ? await copy.use((query) => checkWindows(query, source, generations))
        : 'while the database was being created';
      await stage.recover(copy);
      await copy.use((query) => checkRecords(query, source));
      return state;
    } finally {
      await copy.remove();
    }
  }

  async function finish(disturb?: Disturb) {
    await run({ disturb });
    await database.use(async (query) => {
      await checkWindows(query, source, generations);
      await checkRecords(query, source);
    });
  }

  async function kill(phase: Phase) {
    // A run that ends before its moment does not count, and the next is killed sooner.
    for (let when = random.fraction(); ; when *= 0.6) {
      begin(`a kill at ${Math.round(when * 100)}% of ${phase}`);
      source.change();
      const { killed } = await run({ disturb: (started) => KILLS[phase](started, stage, when) });
      const state = await check();
      if (killed) return tally(`kills ${state}`);
    }
  }

  async function failWrite(isLoaded: boolean) {
    begin('a failing write');
    source.change();
    const mend = await breakWrites(stage, isLoaded);
    const { output } = await run({ expected: 1 });
    if (!output.includes(FAILURE) || /^\s+at /m.test(output)) throw new Error(`The error is not clear:\n${output}`);
    await mend();
    await check();
    tally('failing writes');
  }

  async function drop() {
    if (!database.server) return;
    begin('dropped connections');
    source.change();
    await finish(() => dropConnections(stage, tally));
  }

  async function killExports() {
    const warehouse = stage.server ? await serverDatabase(stage.server) : null;
    const copies = [folderCopy(stage), ...(warehouse ? [tableCopy(warehouse)] : [])];
    try {
      for (const turn of ['the first export', 'a later export']) {
        begin(`the run before ${turn}`);
        source.change();
        await finish();
        for (const copy of copies) {
          begin(`a kill of ${turn} into a ${copy.kind}`);
          await killExport(stage, copy, tally);
        }
      }
    } finally {
      await warehouse?.remove();
    }
  }

  const failsEarly = random.pick([true, false]);
  for (const phase of ['opening', random.pick<Phase>(['opening', 'loading']), 'loading'] as const) await kill(phase);
  if (!onlyKills && failsEarly) await failWrite(false);
  if (!onlyKills) await drop();
  begin('the end of the first load');
  await finish();
  for (const phase of ['updating', 'updating'] as const) await kill(phase);
  if (onlyKills) return;
  if (!failsEarly) await failWrite(true);
  await drop();
  begin('the last run');
  await finish();
  await killExports();
}
